"""What was understood of the data, as every result that used them says it."""

from marterdsl.render.blocks import Block, Text
from marterdsl.results.reading import Reading
from marterdsl.support.wording import listed

_FILES_NAMED = 3


def reading_blocks(reading: Reading) -> list[Block]:
    files = listed(reading.files, _FILES_NAMED, whole=True) or "a data set"
    roles = ", ".join(
        role if name == role else f"{role} = {name}" for role, name in reading.roles.items()
    )
    sentence = f"Data: {files}, read as {reading.layout}" + (f" ({roles})." if roles else ".")
    return [Text(sentence), *(Text(note, "note") for note in reading.notes)]
