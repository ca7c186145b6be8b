"""Takes real exports through `ingest` and `export`, and compares their counts and dates with those recorded for them.

python -m benchmarks.exports --data DATA
"""

import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from benchmarks.common import Row, options, print_header, print_row, read_rows
from benchmarks.installs import Install


def differences(expected: Row, summary: dict[str, Any], results: list[dict[str, Any]]) -> list[str]:
    # The export is in order of date, and the ids are in the order of the file.
    texts = [result for result in results if result["source"] == summary["source"] and result["text"]]
    dates = [moment(result["created_at"]) for result in sorted(texts, key=lambda result: result["id"])]
    found_and_recorded = {
        "rows": (
            summary["stored"] + summary["duplicates"] + sum(summary["rejected"].values()),
            int(expected["n_rows"]),
        ),
        "texts": (len(texts), int(expected["n_texts"])),
        "first date": (next(iter(dates), None), moment(expected["first_date"])),
        "earliest date": (min(filter(None, dates), default=None), moment(expected["earliest_date"])),
    }
    return [f"{name} {found}, not {wanted}" for name, (found, wanted) in found_and_recorded.items() if found != wanted]


def moment(written: str | None) -> datetime | None:
    if not written:
        return None
    parsed = datetime.fromisoformat(written)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def main() -> int:
    folder = options(__doc__).parse_args().data.resolve() / "exports"
    index = read_rows(folder / "index.csv")
    with tempfile.TemporaryDirectory() as scratch:
        install = Install(Path(scratch))
        summaries = [
            install.summary("ingest", folder / row["file"], "--text-column", row["text_column"]) for row in index
        ]
        results = install.results("export")

    print_header("File", "Stored", "Rejected", "Counts and dates")
    all_right = True
    for expected, summary in zip(index, summaries, strict=True):
        wrong = differences(expected, summary, results)
        print_row(expected["file"], summary["stored"], summary["rejected"], "; ".join(wrong) or "as recorded")
        all_right &= not wrong
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
