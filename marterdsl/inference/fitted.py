"""A fit, with what its tests and intervals share."""

from dataclasses import dataclass
from functools import cached_property

from marterdsl.fitting.estimation import Estimation
from marterdsl.inference.identification.rank import Identification
from marterdsl.inference.population import Population, population_of


@dataclass(frozen=True)
class Fitted:
    estimation: Estimation

    @cached_property
    def identification(self) -> Identification:
        return Identification(self.estimation)

    @property
    def rank(self) -> int:
        """The number of parameters that the design identifies."""
        return self.identification.rank

    @cached_property
    def population(self) -> Population:
        return population_of(self.estimation)
