"""Turning the bytes of a user's file into text."""

from typing import NamedTuple


class Decoded(NamedTuple):
    text: str
    encoding: str
    """Python's name for it: `utf_8`, `utf_16` or `cp1252`."""

    @property
    def is_unicode(self) -> bool:
        """If not, the letters are an assumption, and only `encoding` gives the same bytes back."""
        return self.encoding.startswith("utf")


def decode_text(content: bytes) -> Decoded | None:
    """Decode UTF-8, UTF-16 with its byte order mark, or Windows-1252; None for other bytes."""
    from charset_normalizer import from_bytes

    # With no sample to score, the library takes the first encoding in which the bytes are valid.
    match = from_bytes(
        content,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=0,
        preemptive_behaviour=False,
    ).best()
    return None if match is None else Decoded(str(match), match.encoding)
