"""Gathering mistakes, so that one pass reports them all."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from marterdsl.language.syntax.tree import Tree
from marterdsl.model import limits
from marterdsl.support.diagnostics import Diagnostic, Span, SpecError, did_you_mean
from marterdsl.support.wording import listed


class Halt(Exception):
    """Compiling cannot go on. The reason is among the problems."""


class Problems:
    def __init__(self, found: Iterable[Diagnostic] = ()) -> None:
        self._found = {(problem.span, problem.message): problem for problem in found}
        self.errors = len(self._found)
        """Rises with each error, even one that was told before."""
        self.steps = 0

    def report(self, error: SpecError) -> None:
        """An error with no diagnostics follows from an earlier one, and adds no message."""
        self.errors += 1
        for problem in error.diagnostics:
            self._found.setdefault((problem.span, problem.message), problem)
        if self.errors > 3 * limits.DIAGNOSTICS or len(self._found) >= limits.DIAGNOSTICS:
            raise Halt

    def warn(self, span: Span | None, message: str, hint: str | None = None) -> None:
        if len(self._found) < limits.DIAGNOSTICS // 2:
            self._found.setdefault((span, message), Diagnostic(message, span, hint, "warning"))

    @contextmanager
    def noting(self, place: Tree | None = None) -> Iterator[None]:
        """Report what the body raises, and carry on after it."""
        try:
            yield
        except SpecError as error:
            self.report(error)
        except ArithmeticError as error:
            message = str(error) if type(error) is ArithmeticError else "a number here is too large"
            self.report(SpecError(message, place.span if place else None, "check its numbers"))

    def spend(self, steps: int, place: Tree | None = None) -> None:
        self.steps += steps
        if self.steps > limits.WORK:
            message = f"compiling this model takes more than {limits.WORK:,} steps"
            hint = "use fewer states, entries or ranges"
            self.report(SpecError(message, place.span if place else None, hint))
            raise Halt

    def in_order(self) -> list[Diagnostic]:
        def place(problem: Diagnostic) -> tuple[str, int, int]:
            span = problem.span or Span("")
            return span.file, span.line or 0, span.column or 0

        return sorted(self._found.values(), key=place)


def follow_on() -> SpecError:
    """For what cannot be checked because of a mistake that is reported elsewhere."""
    return SpecError(())


def unknown(tree: Tree, what: str, known: Iterable[str], otherwise: str | None = None) -> SpecError:
    """A name that is not `what`, with the nearest that is."""
    names, word = list(islice(known, 500)), tree.word[:80]
    choice = f"use one of {listed(names)}" if names else None
    return tree.error(f"{word} is not {what}", did_you_mean(word, names) or otherwise or choice)


def twice(tree: Tree, what: str, first: Tree) -> SpecError:
    return tree.error(f"{what} is given twice", f"remove this one or the one at {first.span}")
