"""`data`: what was understood of a data file."""

from pathlib import Path
from typing import Unpack

from marterdsl.datasets.load import load_data
from marterdsl.datasets.options import DataKeywords, DataOptions, DataSource
from marterdsl.datasets.summary import summarise
from marterdsl.datasets.write import write_clean
from marterdsl.results.data import DataResult
from marterdsl.support.files import write_whole


def data(
    data: DataSource, *, output: str | Path | None = None, **options: Unpack[DataKeywords]
) -> DataResult:
    """Read the data as every other command would, and count what they hold.

    `output` names a .csv, .tsv or .xlsx file for their clean form; with "-" the result's `csv`
    method returns it instead.
    """
    loaded = load_data(data, DataOptions.of(**options), None, all_columns=True)
    result = DataResult(
        data=loaded.reading,
        rows=loaded.rows,
        dropped_rows=loaded.rows - loaded.rows_used,
        results=[summarise(group) for group in loaded.groups],
        output=None if output is None else str(output),
    )
    if output is None:
        return result
    clean = write_clean(loaded.groups, str(output))
    if output == "-":
        return result.attach(clean=clean)
    write_whole(output, clean, loaded.paths)
    return result
