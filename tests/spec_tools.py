"""Short ways to compile a spec and read numbers off its model."""

from marterdsl.compiler import build, parse_spec
from marterdsl.compiler.default_choices import default_choices
from marterdsl.model.matrices import values_of

TE = 'model m extends "te.marter"\n'
CHAIN = 'model m extends "intrans2.marter"\n'


def all_pairs(stimuli):
    return f"stimuli {{ {', '.join(stimuli)} }}\ndesign {{ choices all pairs }}\n"


def compiled(text, **settings):
    spec = parse_spec(text)
    return build(spec, default_choices(spec), **settings)


def state_names(text):
    return [state.name for state in compiled(text).components[0].states]


def quantities(model):
    values = values_of(model, [quantity.node for quantity in model.quantities])
    return dict(zip((quantity.name for quantity in model.quantities), values, strict=True))


def edges(model):
    names, found = (
        [state.name for state in model.components[0].states],
        model.components[0].process.edges,
    )
    values = values_of(model, [edge.node for edge in found])
    return {(names[e.source], names[e.target]): v for e, v in zip(found, values, strict=True)}


def bounds(model):
    return {parameter.name: (parameter.lower, parameter.upper) for parameter in model.parameters}
