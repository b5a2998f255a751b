"""From a spec's text to its Model: `build(load_spec(path))`.

- Loading: `entry` has `loading` read the files, which `spec` merges, with `design`, into a Spec.
- Building: `assemble` runs `stages` on a `workspace`, for the spec and each of its parents.
- States: `sets`, `cycles`, `predictions` (theories), `states`, and `removal` by constraints.
- Expressions: `expressions`, with names from `scope`, `builtins`, `definitions` and `unknowns`.
- Blocks: `process` (`weights`, `edges`, `rules`), `errors`, and `region` for binary models.
- Constraints: `demands` become `bounds`; `freedom` counts dimensions; `values` checks values.
- The result: `quantities`, `usage`, `finish` and `hashing`.

Every stage adds its mistakes to `problems` and carries on.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from marterdsl.compiler.assemble import build, settable
    from marterdsl.compiler.loading.entry import load_spec, parse_spec
    from marterdsl.compiler.loading.spec import Spec

__all__ = ["Spec", "build", "load_spec", "parse_spec", "settable"]
_HOMES = {"Spec": "loading.spec", "build": "assemble", "settable": "assemble"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'loading.entry')}"), name)
