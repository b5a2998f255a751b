"""Smoothed state probabilities by forward-backward, and the most likely path by Viterbi."""

from itertools import pairwise

import numpy as np

from marterdsl.datasets.dataset import Dataset
from marterdsl.kernels.hmm.viterbi import likeliest_path
from marterdsl.kernels.hmm.walk import FRESH
from marterdsl.likelihood.binding import Binding
from marterdsl.likelihood.problem import Problem
from marterdsl.model.components import Region
from marterdsl.model.model import Model
from marterdsl.results.decode import Decoding, Path
from marterdsl.results.fit import Fit
from marterdsl.support.arrays import Floats, Ints
from marterdsl.support.diagnostics import DataError, SpecError, UsageError

MOST_PROBABILITIES = 30_000_000


def verify_decodable(model: Model, dataset: Dataset) -> None:
    (component,) = model.components
    if isinstance(component, Region) or component.process.clock == "trial":
        stateless = isinstance(component, Region)
        reason = "has no states" if stateless else "draws a state for every response"
        hint = "decode needs a mixture per session or participant, or a chain"
        raise SpecError(f"{model.name} {reason}, so a session has no one state", model.span, hint)
    if dataset.unit != "session":
        hint = "give a sessions or trials file"
        raise DataError("counts have no sessions to decode", dataset.place(0), hint)
    if len(dataset) * len(component.states) > MOST_PROBABILITIES:
        message = (
            f"{len(dataset):,} sessions of {len(component.states):,} states are too many to list"
        )
        raise UsageError(message, hint="decode part of the data with --where")


def smooth(likelihood: Problem, theta: Floats) -> tuple[Floats, Ints]:
    """[entry, state] probabilities and [entry] the most likely path.

    An entry is a row of the data, or each of its replicates if the state may change between them.
    """
    binding, encoding, rows = likelihood.binding, likelihood.encoding, likelihood.rows
    sequences, relative, n = encoding.sequences, encoding.emission.relative, binding.n_states
    if len(sequences.symbols) == len(sequences.starts):
        joint = np.multiply(*likelihood.priors_and_likelihoods(theta))
        joint = joint[encoding.opened[np.cumsum(rows.gaps == FRESH) - 1]]
        return joint / joint.sum(axis=1, keepdims=True), joint.argmax(axis=1)
    posterior = np.zeros((len(sequences.symbols), n))
    path = np.zeros(len(sequences.symbols), np.int32)
    likelihood.value(theta)
    starts = np.pad(
        binding.tape.values[sequences.start_slots].clip(0), [(0, 0), (0, binding.width - n)]
    )
    for number, (begin, end) in enumerate(pairwise(sequences.first.tolist())):
        likelihood.score(np.array([number]), np.ones(1))
        posterior[begin:end] = sequences.weights.reshape(-1, binding.width)[: end - begin, :n]
        start, span = starts[sequences.starts[number]], slice(begin, end)
        likeliest_path(
            start,
            binding.steps,
            sequences.tables[span],
            relative,
            sequences.symbols[span],
            path[span],
        )
    # Skipped sessions are epochs too, but no row of the data.
    steps = np.ones((len(rows.gaps), rows.responses.shape[1] if binding.within else 1), np.int64)
    steps[:, 0] = np.abs(rows.gaps)
    epochs = np.cumsum(steps) - 1
    return posterior[epochs].clip(0, 1), path[epochs]


def decoding_of(model: Model, design: Dataset, theta: Floats, fit: Fit) -> Decoding:
    """`theta` holds the parameter values of this fit."""
    binding = Binding(model, design)
    states = binding.component.states
    probabilities, path = smooth(Problem.of(binding), theta)
    each = design.responses.shape[1] if binding.within else 1
    names = np.array([state.name for state in states], object)
    sessions, bounds = design.session.repeat(each), (each * design.participant_bounds()).tolist()
    paths = [
        Path(
            participant=participant,
            session=sessions[begin:end].tolist(),
            replicate=(np.arange(end - begin) % each + 1).tolist() if binding.within else None,
            state=names[path[begin:end]].tolist(),
            likeliest=names[probabilities[begin:end].argmax(axis=1)].tolist(),
            probabilities=probabilities[begin:end].round(12).tolist(),
        )
        for participant, (begin, end) in zip(
            design.participant_names(), pairwise(bounds), strict=True
        )
    ]
    cyclic = fit.parameters.get("prob[intransitive]")
    return Decoding(
        group=fit.group,
        states=fit.states,
        intransitive=[state.intransitive for state in states],
        share=probabilities.mean(axis=0).tolist(),
        expected_stay=_stays(binding, fit),
        intransitive_share=cyclic.estimate if cyclic else None,
        fit=fit,
        participants=paths,
    )


def _stays(binding: Binding, fit: Fit) -> dict[str, float | None]:
    """The expected stay in each state, or each `state[level]` where parameters have levels."""
    process, stays = binding.process, {}
    for entry in binding.reported:
        kind, states = entry.quantity.kind, entry.quantity.states
        value = fit.parameters[entry.name].estimate
        drawn_afresh = process.kind == "mixture" and process.clock != "participant"
        if len(states) != 1 or kind != ("prob" if drawn_afresh else "stay"):
            continue
        if drawn_afresh and value is not None:
            value = 1 / (1 - value) if value < 1 else None
        stays[fit.states[states[0]] + entry.name.removeprefix(entry.quantity.name)] = value
    return stays
