"""Write each format's schema from its types."""

import json
from importlib.util import find_spec
from pathlib import Path

from marterdsl.results.schemas import derive
from marterdsl.results.storage import MODULES, schema_name

for format, module in MODULES.items():
    if find_spec(f"marterdsl.results.{module}"):
        text = json.dumps(derive(format), indent=1) + "\n"
        Path(__file__).with_name(schema_name(format)).write_text(text, encoding="utf-8")
