"""Collecting diagnostics, so that one compilation reports every mistake, and limiting its work."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from marterdsl.language.syntax import ast
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic, Span, SpecError, did_you_mean
from marterdsl.support.wording import listed


class Halt(Exception):
    """Compiling cannot go on. The reason has been reported."""


class Problems:
    def __init__(self, found: Iterable[Diagnostic] = (), steps: int = 0) -> None:
        self._found = {(problem.span, problem.message): problem for problem in found}
        self.errors = sum(problem.severity == "error" for problem in self._found.values())
        """Counts repeated and follow-on errors too, so a pass can tell whether it met any."""
        self.steps = steps

    def report(self, error: SpecError | ArithmeticError, place: ast.Node | None = None) -> None:
        """`place` is for an ArithmeticError, which has none of its own."""
        if isinstance(error, ArithmeticError):
            message = str(error) if type(error) is ArithmeticError else "a number here is too large"
            error = SpecError(message, place.span if place else None, "check its numbers")
        self.errors += 1
        for problem in error.diagnostics:
            self._found.setdefault((problem.span, problem.message), problem)
        if self.errors > 3 * limits.DIAGNOSTICS or len(self._found) >= limits.DIAGNOSTICS:
            raise Halt

    def warn(self, span: Span | None, message: str, hint: str | None = None) -> None:
        if len(self._found) < limits.DIAGNOSTICS // 2:
            self._found.setdefault((span, message), Diagnostic(message, span, hint, "warning"))

    @contextmanager
    def noting(self, place: ast.Node | None = None) -> Iterator[None]:
        """Report what the body raises, and carry on after it."""
        try:
            yield
        except (SpecError, ArithmeticError) as error:
            self.report(error, place)

    def spend(self, steps: int, place: ast.Node | None = None) -> None:
        """Count work in steps, not in time, so that every machine accepts the same specs."""
        self.steps += steps
        if self.steps > limits.WORK:
            message = f"compiling this model takes more than {limits.WORK:,} steps"
            hint = "use fewer states, entries or ranges"
            self.report(SpecError(message, place.span if place else None, hint))
            raise Halt

    def in_order(self) -> list[Diagnostic]:
        return sorted(self._found.values(), key=Diagnostic.position)


def follow_on() -> SpecError:
    """An error with no message, for what a mistake reported elsewhere keeps from being checked."""
    return SpecError(())


def unknown(tree: ast.Node, what: str, known: Iterable[str], hint: str | None = None) -> SpecError:
    """The error for a name that is not `what`. A near spelling takes the place of the hint."""
    names = list(islice(known, 500))
    word = tree.word[:80] if isinstance(tree, ast.Word) else tree.brief
    choice = f"use one of {listed(names)}" if names else None
    return tree.error(f"{word} is not {what}", did_you_mean(word, names) or hint or choice)


def twice(tree: ast.Node, what: str, first: ast.Node) -> SpecError:
    return tree.error(f"{what} is given twice", f"remove this one or the one at {first.span}")
