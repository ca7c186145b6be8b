"""Reads real exports and compares their counts and dates with those recorded for them.

python -m benchmarks.exports --data DATA
"""

import argparse
import csv
import io
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

from feedback.files import Table, guess_columns, read_feedback
from feedback.incoming import Incoming

SPEED_ROWS = 200_000


def differences(folder: Path, expected: dict[str, str]) -> list[str]:
    with (folder / expected["file"]).open("rb") as file:
        table = Table(file)
        columns = guess_columns(table, expected["text_column"])
        items = [item for _, item in read_feedback(table, columns)]
    texts = [item for item in items if isinstance(item, Incoming) and item.text]
    dates = [item.created_at for item in texts if item.created_at]
    found_and_recorded = {
        "rows": (len(items), int(expected["n_rows"])),
        "texts": (len(texts), int(expected["n_texts"])),
        "text column": (table.columns.index(columns.text or ""), int(expected["text_column_index"])),
        "first date": (texts[0].created_at if texts else None, moment(expected["first_date"])),
        "earliest date": (min(dates, default=None), moment(expected["earliest_date"])),
    }
    return [f"{name} {found}, not {wanted}" for name, (found, wanted) in found_and_recorded.items() if found != wanted]


def moment(recorded: str) -> datetime | None:
    return datetime.fromisoformat(recorded).replace(tzinfo=UTC) if recorded else None


def rows_per_second(date_format: str) -> float:
    lines = ["id,created_at,channel,rating,text,plan"]
    for number in range(SPEED_ROWS):
        created = datetime.fromtimestamp(1_700_000_000 + 97 * number, UTC).strftime(date_format)
        lines.append(f'{number},{created},email,{number % 5 + 1},"Order {number} is late, when will it arrive?",pro')
    file = io.BytesIO("\n".join(lines).encode())
    start = time.process_time()
    table = Table(file)
    count = sum(isinstance(item, Incoming) for _, item in read_feedback(table, guess_columns(table)))
    return count / (time.process_time() - start)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    folder = parser.parse_args().data / "exports"
    with (folder / "index.csv").open(encoding="utf-8", newline="") as index:
        results = {expected["file"]: differences(folder, expected) for expected in csv.DictReader(index)}
    for name, wrong in results.items():
        print(f"{name:32} {'; '.join(wrong) or 'as recorded'}")
    for name, date_format in (("ISO", "%Y-%m-%dT%H:%M:%SZ"), ("US", "%m/%d/%Y %I:%M %p")):
        print(f"CSV with {name} dates: {rows_per_second(date_format):,.0f} rows per CPU second")
    return int(any(results.values()))


if __name__ == "__main__":
    sys.exit(main())
