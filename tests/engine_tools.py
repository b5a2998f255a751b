"""Random models and data, and a plain likelihood that shares no code with the kernels."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy.linalg import expm

from marterdsl.compiler import build, load_spec, parse_spec
from marterdsl.datasets.dataset import Column, Dataset
from marterdsl.model.components import ErrorMatrix
from marterdsl.model.evaluate import evaluate
from marterdsl.model.graph import Op
from marterdsl.model.model import Size
from marterdsl.simulate.design import regular_design
from marterdsl.simulate.simulator import simulator_for

THREE = "stimuli { A, B, C }\ndesign { choices A vs B, B vs C, C vs A }\n"


def model_of(text, **settings):
    """A bundled spec's model, or that of blocks on three choices."""
    if "{" not in text and " " not in text:
        return build(load_spec(text), **settings)
    head = "" if "design" in text else THREE
    return build(parse_spec(f"model m\n{head}{text}\n"), **settings)


def spec_file(folder, text, name="m"):
    path = folder / f"{name}.marter"
    head = "" if "design" in text or "extends" in text else f"model {name}\n{THREE}"
    path.write_text(f"{head}{text}\n", encoding="utf-8")
    return path


def simulate(model, sessions, participants=1, replicates=2, seed=0):
    model = model_of(model) if isinstance(model, str) else model
    design = regular_design(model, Size(replicates, sessions, participants))
    return simulator_for(model, design).draw(np.random.default_rng(seed)).dataset


def messy_data(model, rng, lengths=(1, 3, 4), replicates=2):
    """Unequal sequences with missing responses, skipped sessions, uneven times and covariates."""
    rows = sum(lengths)
    people = np.arange(len(lengths)).repeat(lengths)
    shape = rows, replicates, len(model.choices)
    doses = np.array([0.0, 0.5, 2.0])
    return Dataset(
        choices=model.choices,
        responses=rng.choice(3, shape, p=[0.15, 0.45, 0.4]).astype(np.int8),
        participant=Column(people, tuple(f"p{n}" for n in range(len(lengths)))),
        session=np.concatenate([np.cumsum(rng.choice([1, 1, 2, 3], n)) for n in lengths]),
        time=np.cumsum(rng.choice([0.0, 0.01, 1.0, 2.5, 90.0], rows)),
        columns={
            "phase": Column(np.arange(rows) % 2, ("before", "after")),
            "dose": Column(rng.integers(3, size=rows), tuple(map(str, doses)), doses),
        },
    )


def with_columns(dataset, **columns):
    made = {}
    for name, values in columns.items():
        levels, codes = np.unique(values, return_inverse=True)
        numbers = levels.astype(float) if levels.dtype.kind in "if" else None
        made[name] = Column(codes, tuple(map(str, levels)), numbers)
    return replace(dataset, columns=made)


class Plain:
    """A model's probabilities, session by session, from named parameter values."""

    def __init__(self, model, dataset, values):
        self.model, self.dataset, self.values = model, dataset, values

    def at(self, row, nodes):
        def leaf(node):
            if node.op is Op.COVARIATE:
                column = self.dataset.column(node.payload)
                return column.numbers[column.codes[row]]
            parameter = self.model.parameters[node.payload.parameter]
            columns = map(self.dataset.column, parameter.by)
            level = node.payload.level or [c.levels[c.codes[row]] for c in columns]
            return self.values[parameter.name + (f"[{', '.join(level)}]" if level else "")]

        return np.array(evaluate(self.model.graph, nodes, leaf), float)

    def emission(self, row, given):
        """[state]: the chance of one replicate's responses, summed over the missing ones."""
        component, chances = self.model.components[0], []
        patterns = list(product((1, 2), repeat=len(given)))
        agree = np.array(
            [all(g in (0, d) for g, d in zip(given, p, strict=True)) for p in patterns]
        )
        for position, state in enumerate(component.states):
            if isinstance(component.errors, ErrorMatrix):
                cells = self.at(row, component.errors.cells[position])
            else:
                rates = self.at(row, component.errors.rates[position])
                right = np.array(patterns) == list(map(int, state.pattern))
                cells = np.where(right, 1 - rates, rates).prod(axis=1)
            chances.append(cells[agree].sum())
        return np.array(chances)

    def step(self, row):
        process, n = self.model.components[0].process, len(self.model.components[0].states)
        if process.kind == "mixture":
            kept = process.clock == "participant"
            return np.eye(n) if kept else np.tile(self.at(row, process.start), (n, 1))
        flow, values = np.zeros((n, n)), iter(self.at(row, [edge.node for edge in process.edges]))
        for edge in process.edges:
            flow[edge.source, edge.target] = next(values)
        flow -= np.diag(flow.sum(axis=1))
        if process.kind == "rates":
            return expm(flow * (self.dataset.time[row] - self.dataset.time[row - 1]))
        return np.eye(n) + flow

    def epochs(self, rows):
        """(the matrix that leads in, the emission) for each stretch that shares a state."""
        process, data, found = self.model.components[0].process, self.dataset, []
        for row in rows:
            replicates, step = (
                data.responses[row],
                self.step(row) if row > rows[0] or process.kind != "rates" else None,
            )
            if process.clock == "trial":
                singles = [g * (np.arange(len(g)) == c) for g in replicates for c in range(len(g))]
                groups = [[single] for single in singles]
            else:
                groups = [[g] for g in replicates] if process.clock == "replicate" else [replicates]
            for number, group in enumerate(groups):
                leading = step
                if number == 0 and row > rows[0] and process.kind == "transitions":
                    skipped = (data.session[row] - data.session[row - 1] - 1) * len(groups)
                    leading = np.linalg.matrix_power(step, skipped + 1)
                found.append((leading, np.prod([self.emission(row, g) for g in group], axis=0)))
        return self.at(rows[0], process.start), found

    def people(self):
        codes = self.dataset.participant.codes
        return [np.flatnonzero(codes == code) for code in np.unique(codes)]

    def loglik(self):
        total = 0.0
        for rows in self.people():
            belief, epochs = self.epochs(rows)
            for number, (step, emission) in enumerate(epochs):
                belief = (belief @ step if number else belief) * emission
                total += np.log(belief.sum())
                belief = belief / belief.sum()
        return total

    def paths(self, rows):
        """The probability of every path of states together with the responses."""
        start, epochs = self.epochs(rows)
        joint = start * epochs[0][1]
        for step, emission in epochs[1:]:
            joint = joint[..., None] * (step * emission)
        return joint
