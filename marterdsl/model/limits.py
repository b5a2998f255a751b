"""The limits on the size of a spec and its model. Each is checked before the work is done."""

SPEC_BYTES = 500_000
NESTING = 60
"""Levels of one expression or set."""
DEPTH = 300
"""Operations that feed one another, through derived names too."""
DEFINITIONS = 2_000
FILES = 30
"""Files reached through `extends` and `use`, and models built one on another."""
NAME = 200
"""Characters of one name."""
DIGITS = 60
"""Characters of one number."""
EXPONENT = 300
"""The power of ten in a number such as 1e-5."""
EXACT_BITS = 1024
"""A fraction longer than this goes on as a floating-point number."""
BRANCHES = 200
CHOICES = 500
STATES = 65_536
CHAIN_STATES = 5_040
EDGES = 250_000
MATRIX_CELLS = 65_536
RANGES = 8
"""Arguments that range in one use of a theory."""
TUPLES = 1_000_000
"""Tuples of stimuli that one `for` covers."""
SIZES = {"replicates": 10_000, "sessions": 1_000_000_000, "participants": 10_000_000}
DIAGNOSTICS = 100
WORK = 3_000_000
"""Steps in compiling one model. Work is charged so that a step is a few microseconds."""
