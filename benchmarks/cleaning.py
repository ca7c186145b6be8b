"""How many texts cleaning skips, and how long it takes.

python -m benchmarks.cleaning --data DATA

Thunderbird's "English" is the forum's locale, and its other locales hold English posts. So skips are also counted
among texts that read as English by an independent sign: a third of their words are scikit-learn's stop words.
"""

import argparse
import re
import time
from pathlib import Path

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from feedback.cleaning import FOREIGN, NO_CONTENT, clean, mask_cards
from feedback.files import Table

SETS = (
    "hint3/curekart/test.csv",
    "hint3/powerplay11/test.csv",
    "hint3/sofmattress/test.csv",
    "airline_tweets/all.csv",
    "banking77/test.csv",
    "clinc150/test.csv",
    "sumo_thunderbird/questions_en.csv.gz",
    "sumo_thunderbird/other_locales.csv",
)
LARGE_MESSAGES = {
    "prose": "My order is late. ",
    "short lines": "Thanks\nAna\n",
    "nested HTML": "<div><b>x",
    "open brackets": "<a b",
    "digits": "4111 ",
    "one word": "a.",
}


def reads_as_english(text: str) -> bool:
    words = re.findall(r"\w+", text.lower())
    return 3 * sum(word in ENGLISH_STOP_WORDS for word in words) >= len(words) > 0


def report(data: Path, name: str) -> None:
    with (data / name).open("rb") as file:
        messages = [(row.cells.get("subject", ""), row.cells["text"]) for row in Table(file).rows()]
    start = time.process_time()
    results = [clean(subject, text) for subject, text in messages]
    microseconds = (time.process_time() - start) / len(results) * 1e6
    empty = sum(result.skip_reason == NO_CONTENT for result in results) / len(results)
    foreign = sum(result.skip_reason == FOREIGN for result in results) / len(results)
    english = [result.skip_reason == FOREIGN for result in results if reads_as_english(result.text)]
    wrongly = sum(english) / len(english)
    print(f"{name:38}{len(results):7}{empty:12.2%}{foreign:9.2%}{wrongly:19.2%}{microseconds:10.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    clean("", "Wo ist meine Bestellung?")  # Loads the detector.
    print(f"{'set':38}{'texts':>7}{'no content':>12}{'foreign':>9}{'of plain English':>19}{'µs each':>10}")
    for name in SETS:
        report(data, name)
    for name, piece in LARGE_MESSAGES.items():
        timings = []
        for size in (100_000, 1_000_000):
            start = time.process_time()
            clean("", mask_cards(piece * (size // len(piece))))
            timings.append(f"{(time.process_time() - start) * 1e3:.0f} ms")
        print(f"100 kB and 1 MB of {name}: {', '.join(timings)}")


if __name__ == "__main__":
    main()
