"""Agreement on weather_sentiment_raters, as VoC reports it after `ingest`, against scikit-learn and `krippendorff`."""

import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import krippendorff
import numpy as np
from sklearn.metrics import cohen_kappa_score

from benchmarks.common import Row, options, print_header, print_row, read_rows
from benchmarks.installs import Install
from learn.agreement import Answer, measure_agreement

FETCH_AGREEMENT = """
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from intents.models import LabelSet

client = Client(headers={"host": "localhost"})
client.force_login(User.objects.create_superuser("benchmark"))
print(client.get(reverse("agreement-json", args=[LabelSet.objects.get(name="weather").pk])).text)
"""

Sheets = dict[str, dict[str, int]]  # By rater and item.


def sheets_of(rows: Sequence[Row], value_of: Callable[[str], int]) -> Sheets:
    sheets: Sheets = defaultdict(dict)
    for row in rows:
        sheets[row["rater"]][row["item_id"]] = value_of(row["label"])
    return sheets


def reference_kappas(sheets: Sheets) -> dict[tuple[str, str], float]:
    """NaN where it is undefined."""
    kappas = {}
    for first, second in combinations(sorted(sheets), 2):
        if shared := sorted(sheets[first].keys() & sheets[second].keys()):
            answers = [[sheets[rater][item] for item in shared] for rater in (first, second)]
            kappas[first, second] = cohen_kappa_score(*answers) if len({*answers[0], *answers[1]}) > 1 else np.nan
    return kappas


def reference_alpha(sheets: Sheets, without: str = "") -> float:
    items = sorted({item for sheet in sheets.values() for item in sheet})
    table = [[sheet.get(item, np.nan) for item in items] for rater, sheet in sheets.items() if rater != without]
    return float(krippendorff.alpha(table, level_of_measurement="nominal"))


def reported_after_ingest(path: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder))
        print("ingest:", install.summary("ingest", path.resolve(), "--label-set", "weather"))
        return dict(json.loads(install.run("shell", "--no-imports", "--command", FETCH_AGREEMENT)))


def compare(name: str, ours: Sequence[float | None], theirs: Sequence[float | np.floating[Any]]) -> None:
    mine, reference = np.array(ours, dtype=float), np.array(theirs)
    if not np.array_equal(np.isnan(mine), np.isnan(reference)):
        raise SystemExit(f"{name}: the figures are undefined in different places.")
    means = (f"{np.nanmean(figures):.6f}" for figures in (mine, reference))
    print_row(name, len(mine), int(np.isnan(mine).sum()), *means, f"{np.nanmax(np.abs(mine - reference)):.0e}")


def main() -> None:
    path = options(__doc__).parse_args().data / "weather_sentiment_raters" / "all.csv"
    rows = read_rows(path)
    reported = reported_after_ingest(path)
    sheets = sheets_of(rows, sorted({row["label"] for row in rows}).index)

    started = time.process_time()
    measure_agreement([Answer(row["item_id"], row["rater"], frozenset([row["label"]])) for row in rows])
    middle = time.process_time()
    kappas, alpha = reference_kappas(sheets), reference_alpha(sheets)
    print(f"CPU seconds: every figure {middle - started:.2f}; the references, for the first three rows alone", end=" ")
    print(f"{time.process_time() - middle:.2f}")

    print_header("Figure", "Count", "Undefined", "VoC, mean", "Reference, mean", "Largest difference")
    pairs = {(pair["first"], pair["second"]): pair["kappa"] for pair in reported["pairs"]}
    if pairs.keys() != kappas.keys():
        raise SystemExit("The pairs of raters differ.")
    compare("Kappa by pair", [pairs[pair] for pair in kappas], list(kappas.values()))
    compare("Mean kappa", [reported["kappa"]], [np.nanmean(list(kappas.values()))])
    compare("Alpha", [reported["alpha"]], [alpha])

    raters, labels = reported["raters"], reported["labels"]
    own_kappas = [np.nanmean([kappa for pair, kappa in kappas.items() if r["rater"] in pair]) for r in raters]
    compare("Kappa by annotator", [r["kappa"] for r in raters], own_kappas)
    alphas_without = [reference_alpha(sheets, without=r["rater"]) for r in raters]
    compare("Alpha without an annotator", [r["alpha"] for r in raters], alphas_without)
    yes_or_no = [sheets_of(rows, label["label"].__eq__) for label in labels]
    label_kappas = [np.nanmean(list(reference_kappas(own).values())) for own in yes_or_no]
    compare("Kappa by label", [label["kappa"] for label in labels], label_kappas)
    compare("Alpha by label", [label["alpha"] for label in labels], [reference_alpha(own) for own in yes_or_no])


if __name__ == "__main__":
    main()
