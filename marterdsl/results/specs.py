"""The result of `specs`."""

from dataclasses import dataclass
from typing import Literal

from marterdsl.results.document import Document


@dataclass(frozen=True, kw_only=True)
class BundledSpec:
    name: str
    title: str | None
    extends: str | None
    citations: list[str]


@dataclass(frozen=True, kw_only=True)
class SpecsResult(Document):
    format: Literal["marter-specs/1"] = "marter-specs/1"
    specs: list[BundledSpec]
    text: str | None = None
    """Of the one spec that was named."""
    output: str | None = None
