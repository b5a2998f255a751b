"""From a spec's text to its Model: `build(load_spec(path))`. `passes.py` orders the steps."""

from marterdsl.compiler.assemble import build, load_spec, parse_spec, settable
from marterdsl.compiler.loading.spec import Spec

__all__ = ["Spec", "build", "load_spec", "parse_spec", "settable"]
