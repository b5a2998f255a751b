"""Write each format's schema from its types."""

import json
from pathlib import Path

from marterdsl.results.schemas import derive
from marterdsl.results.storage import MODULES, schema_name

for format in MODULES:
    text = json.dumps(derive(format), indent=1) + "\n"
    Path(__file__).with_name(schema_name(format)).write_text(text, encoding="utf-8")
