"""A model's expression graph as flat arrays, with reverse-mode derivatives."""

import math
from typing import NamedTuple

from marterdsl.kernels.hmm.stationary import Chains, chain_at, stationary, stationary_adjoint
from marterdsl.kernels.jit import in_place, in_place_kernel
from marterdsl.model.graph import Op
from marterdsl.support.arrays import Floats, Ints

ROOT_TWO = math.sqrt(2.0)
ROOT_TWO_PI = math.sqrt(2.0 * math.pi)
SUM, SUBTRACT, MULTIPLY, DIVIDE = map(int, (Op.SUM, Op.SUBTRACT, Op.MULTIPLY, Op.DIVIDE))
POWER, MIN, MAX, ABS, EXP, LOG = map(int, (Op.POWER, Op.MIN, Op.MAX, Op.ABS, Op.EXP, Op.LOG))
SQRT, LOGISTIC, LOGIT, PHI = map(int, (Op.SQRT, Op.LOGISTIC, Op.LOGIT, Op.PHI))
INVERSE_PHI, LESS, AT_MOST, EQUAL = map(int, (Op.INVERSE_PHI, Op.LESS, Op.AT_MOST, Op.EQUAL))
AND, OR, STATIONARY = map(int, (Op.AND, Op.OR, Op.STATIONARY))


class Tape(NamedTuple):
    """Instructions over numbered slots. The parameters fill the first slots."""

    ops: Ints
    outputs: Ints
    """[instruction]: its slot. STATIONARY writes one slot for each state, from there on."""
    first: Ints
    """[instruction + 1]: where its arguments begin."""
    arguments: Ints
    values: Floats
    """[slot]; constants and covariates are filled in beforehand."""
    slopes: Floats
    """[argument], work: the instruction's derivative by that argument."""
    adjoints: Floats
    """[slot], work: the derivative of the objective."""
    magnitudes: Floats
    """[slot], work: the sum of the absolute values of the terms that make up the adjoint. It
    measures how much of the data bears on the slot, and preconditions the optimiser."""
    chain_of: Ints
    """[instruction]: for STATIONARY, the number of its chain."""
    chains: Chains


@in_place
def _inverse_phi(p: float) -> float:
    """Newton's method on the logarithm of the smaller tail, which converges from any start."""
    if not 0.0 < p < 1.0:
        return -math.inf if p == 0.0 else math.inf if p == 1.0 else math.nan
    target = math.log(max(min(p, 1.0 - p), 1e-300))
    z = math.sqrt(-2.0 * target)
    for _ in range(8):
        tail = 0.5 * math.erfc(z / ROOT_TWO)
        z += (math.log(tail) - target) * tail * ROOT_TWO_PI * math.exp(0.5 * z * z)
    return z if p > 0.5 else -z


@in_place
def _apply(op: int, a: float, b: float) -> tuple[float, float, float]:
    """The value, and its derivatives by the first and the last argument."""
    if op == SUBTRACT:
        return a - b, 1.0, -1.0
    if op == MULTIPLY:
        return a * b, b, a
    if op == DIVIDE:
        return a / b, 1.0 / b, -a / (b * b)
    if op == POWER:
        value = a**b
        return value, b * a ** (b - 1.0), value * math.log(a) if a > 0.0 else 0.0
    if op in (MIN, MAX):
        return (a, 1.0, 0.0) if (a <= b) == (op == MIN) else (b, 0.0, 1.0)
    if op == ABS:
        return abs(a), 1.0 if a >= 0.0 else -1.0, 0.0
    if op == EXP:
        return math.exp(a), math.exp(a), 0.0
    if op == LOG:
        return math.log(a), 1.0 / a, 0.0
    if op == SQRT:
        return math.sqrt(a), 0.5 / math.sqrt(a), 0.0
    if op == LOGISTIC:
        value = 1.0 / (1.0 + math.exp(-a))
        return value, value / (1.0 + math.exp(a)), 0.0
    if op == LOGIT:
        return math.log(a / (1.0 - a)), 1.0 / (a * (1.0 - a)), 0.0
    if op == PHI:
        return 0.5 * math.erfc(-a / ROOT_TWO), math.exp(-0.5 * a * a) / ROOT_TWO_PI, 0.0
    if op == INVERSE_PHI:
        value = _inverse_phi(a)
        return value, ROOT_TWO_PI * math.exp(0.5 * value * value), 0.0
    if op == LESS:
        truth = a < b
    elif op == AT_MOST:
        truth = a <= b
    elif op == EQUAL:
        truth = a == b
    elif op == AND:
        truth = a != 0.0 and b != 0.0
    elif op == OR:
        truth = a != 0.0 or b != 0.0
    else:
        truth = a == 0.0
    return 1.0 if truth else 0.0, 0.0, 0.0


@in_place_kernel
def run_forward(tape: Tape, theta: Floats) -> None:
    values, arguments, slopes = tape.values, tape.arguments, tape.slopes
    for slot in range(len(theta)):
        values[slot] = theta[slot]
    for instruction in range(len(tape.ops)):
        op, output = tape.ops[instruction], tape.outputs[instruction]
        begin, end = tape.first[instruction], tape.first[instruction + 1]
        if op == STATIONARY:
            chain = chain_at(tape.chains, tape.chain_of[instruction])
            stationary(chain, arguments[begin:end], values, output)
        elif op == SUM:
            total = 0.0
            for position in range(begin, end):
                total += values[arguments[position]]
            values[output] = total
        else:
            value, by_first, by_last = _apply(
                op, values[arguments[begin]], values[arguments[end - 1]]
            )
            values[output] = value
            slopes[end - 1] = by_last
            slopes[begin] = by_first


@in_place_kernel
def run_backward(tape: Tape) -> None:
    """Propagate the adjoints and their magnitudes back to the parameters."""
    adjoints, magnitudes, arguments = tape.adjoints, tape.magnitudes, tape.arguments
    for instruction in range(len(tape.ops) - 1, -1, -1):
        output = tape.outputs[instruction]
        begin, end = tape.first[instruction], tape.first[instruction + 1]
        if tape.ops[instruction] == STATIONARY:
            chain = chain_at(tape.chains, tape.chain_of[instruction])
            stationary_adjoint(chain, arguments[begin:end], tape.values, adjoints, output)
        elif adjoints[output] != 0.0 or magnitudes[output] != 0.0:
            for position in range(begin, end):
                adjoints[arguments[position]] += tape.slopes[position] * adjoints[output]
                magnitudes[arguments[position]] += abs(tape.slopes[position]) * magnitudes[output]
