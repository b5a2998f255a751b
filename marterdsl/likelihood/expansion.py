"""Compiling a model's graph to a tape, with a copy of each node for each context it varies by."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from marterdsl.datasets.keys import Grouping
from marterdsl.kernels.hmm.stationary import Chains
from marterdsl.kernels.optimize.tape import Tape
from marterdsl.likelihood.contexts import Columns, Contexts
from marterdsl.model.graph import Graph, Op, Topology
from marterdsl.model.model import Parameter
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import SpecError, did_you_mean
from marterdsl.support.wording import indexed

NONE: Columns = frozenset()


@dataclass(frozen=True, slots=True)
class Copy:
    """One unknown: a parameter, or one level of a `by` parameter."""

    parameter: Parameter
    level: tuple[str, ...]

    @property
    def name(self) -> str:
        return indexed(self.parameter.name, self.level)

    @property
    def value(self) -> float:
        return self.parameter.value_at(self.level)


class Expansion:
    """The layout of the graph's nodes in the tape's slots.

    A node's copies take consecutive slots. A stationary distribution takes one slot for each state,
    so its copies, and those of each PICK from it, lie that many slots apart.
    """

    def __init__(
        self,
        graph: Graph,
        parameters: Sequence[Parameter],
        roots: Iterable[int],
        contexts: Contexts,
    ) -> None:
        self.graph, self.contexts = graph, contexts
        self.copies: list[Copy] = []
        self.first_copy = [0]
        """[parameter + 1]: where its copies begin."""
        for parameter in parameters:
            examples = contexts.copies(parameter.columns).first_rows
            levels = contexts.levels(parameter.by, examples) if parameter.by else [()]
            self.copies += [Copy(parameter, level) for level in levels]
            self.first_copy.append(len(self.copies))
        size = len(graph.nodes)
        self._parameters = parameters
        self._columns = [NONE] * size
        self._base, self._stride = [0] * size, [1] * size
        self._slots = len(self.copies)
        self.tape = self._write(graph.needed_by(roots))

    def columns(self, nodes: ArrayLike) -> Columns:
        """The data columns that any of these nodes varies by."""
        if not self.contexts.columns:
            return NONE
        return NONE.union(*(self._columns[node] for node in np.unique(nodes).tolist()))

    def slots(self, nodes: ArrayLike, contexts: Ints) -> Ints:
        """[context, ...]: the slots that hold the nodes' values."""
        wanted = np.asarray(nodes, np.intp)
        slots = np.tile(np.array(self._base, np.int32)[wanted.ravel()], (len(contexts), 1))
        if self.contexts.count > 1:
            for node in np.unique(wanted).tolist():
                if self._columns[node]:
                    slots[:, wanted.ravel() == node] = self._slots_of(node, contexts)[:, None]
        return slots.reshape(len(contexts), *wanted.shape)

    def slot(self, node: int, context: int) -> int:
        return int(self._slots_of(node, np.array([context]))[0])

    def versions(self, nodes: ArrayLike) -> tuple[Grouping, Ints]:
        """The contexts grouped by these nodes' values, and [version, ...] the nodes' slots."""
        versions = self.contexts.copies(self.columns(nodes))
        return versions, self.slots(nodes, versions.first_rows)

    def copies_of(self, node: int) -> tuple[Columns, Ints, Sequence[int]]:
        """The node's columns, and for each of its copies a context and the slot."""
        examples = self.contexts.copies(self._columns[node]).first_rows
        base, stride = self._base[node], self._stride[node]
        return self._columns[node], examples, range(base, base + stride * len(examples), stride)

    def _slots_of(self, node: int, contexts: Ints) -> Ints:
        codes = self.contexts.copies(self._columns[node]).codes
        return self._base[node] + self._stride[node] * codes[contexts]

    def _write(self, order: list[int]) -> Tape:
        known: list[tuple[int, Floats | float]] = []
        shared: list[int] = []
        varying: list[int] = []
        for position in order:
            op, arguments, payload = self.graph.nodes[position]
            if self.contexts.columns and arguments:
                self._columns[position] = NONE.union(*(self._columns[a] for a in arguments))
            if op is Op.PARAMETER:
                self._place_parameter(position)
            elif op is Op.PICK:
                self._base[position] = self._base[arguments[0]] + payload
                self._stride[position] = self._stride[arguments[0]]
            elif op is Op.CONSTANT:
                known.append((self._reserve(position), float(payload)))
            elif op is Op.COVARIATE:
                self._columns[position] = frozenset([payload.lower()])
                examples = self.contexts.copies(self._columns[position]).first_rows
                known.append((self._reserve(position), self.contexts.numbers(payload, examples)))
            else:
                if op is Op.STATIONARY:
                    self._stride[position] = payload.n_states
                self._reserve(position)
                (varying if self._columns[position] else shared).append(position)
        values = np.zeros(self._slots)
        for slot, value in known:
            values[slot : slot + np.size(value)] = value
        return self._assemble(shared, varying, values)

    def _reserve(self, node: int) -> int:
        count = len(self.contexts.copies(self._columns[node]).first_rows)
        self._base[node] = self._slots
        self._slots += count * self._stride[node]
        return self._base[node]

    def _place_parameter(self, node: int) -> None:
        position, level = self.graph.nodes[node].payload
        parameter, first = self._parameters[position], self.first_copy[position]
        if level is None:
            self._base[node], self._columns[node] = first, parameter.columns
            return
        levels = [copy.level for copy in self.copies[first : self.first_copy[position + 1]]]
        if level not in levels:
            name, names = indexed(parameter.name, level), [", ".join(known) for known in levels]
            hint = did_you_mean(", ".join(level), names) or f"they have {'; '.join(names[:8])}"
            message = f"{name} names a value of {', '.join(parameter.by)} that the data lack"
            raise SpecError(message, self.graph.spans[node], hint)
        self._base[node] = first + levels.index(level)

    def _assemble(self, shared: list[int], varying: list[int], values: Floats) -> Tape:
        """Nodes that do not vary come first, as they never depend on those that do."""
        nodes, base = self.graph.nodes, self._base
        ops: list[ArrayLike] = [[nodes[node].op for node in shared]]
        outputs: list[ArrayLike] = [[base[node] for node in shared]]
        lengths: list[ArrayLike] = [[0], [len(nodes[node].arguments) for node in shared]]
        arguments: list[ArrayLike] = [[base[a] for node in shared for a in nodes[node].arguments]]
        for node in varying:
            _, examples, slots = self.copies_of(node)
            ops.append(np.full(len(slots), nodes[node].op))
            outputs.append(np.asarray(slots))
            lengths.append(np.full(len(slots), len(nodes[node].arguments)))
            arguments.append(self.slots(nodes[node].arguments, examples).ravel())
        codes, written = _join(ops), _join(outputs)
        chains = [node for node in shared + varying if nodes[node].op is Op.STATIONARY]
        chain_of = np.zeros(len(codes), np.int32)
        for number, node in enumerate(chains):
            chain_of[np.isin(written, self.copies_of(node)[2])] = number
        flat = _join(arguments)
        first = np.cumsum(_join(lengths), dtype=np.int32)
        work = np.zeros_like(values), np.zeros_like(values)
        topologies = _chains([nodes[node].payload for node in chains])
        slopes = np.ones(len(flat))
        return Tape(codes, written, first, flat, values, slopes, *work, chain_of, topologies)


def _chains(topologies: Sequence[Topology]) -> Chains:
    sizes = np.array([topology.n_states for topology in topologies], np.int32)
    most = int(sizes.max(initial=0))
    return Chains(
        sizes=sizes,
        first=np.cumsum([0, *(len(topology.sources) for topology in topologies)], dtype=np.int32),
        sources=_join([(), *(topology.sources for topology in topologies)]),
        targets=_join([(), *(topology.targets for topology in topologies)]),
        factors=np.zeros((most, most)),
        vectors=np.zeros((4, most)),
        memo=np.full(2, -1, np.int32),
    )


def _join(parts: Sequence[ArrayLike]) -> Ints:
    return np.concatenate([np.asarray(part, np.int32) for part in parts])
