"""The main job on real input: articles, labelled history, training, clustering, then 500 later questions by webhook."""

import random
import tempfile
import textwrap
import time
from pathlib import Path
from typing import Any

from benchmarks.common import cleaned_texts, options, print_header, print_row, read_rows
from benchmarks.installs import Install, wait_for

LATER_QUESTIONS = 500


def run(folder: Path, shown: int) -> None:
    last_day = max(row["created_at"] for row in read_rows(folder / "topics_pre_llm.csv"))
    later = [row for row in read_rows(folder / "questions_en.csv.gz") if row["created_at"] > last_day]
    later = sorted(later, key=lambda row: row["created_at"])[:LATER_QUESTIONS]
    with tempfile.TemporaryDirectory() as scratch:
        install = Install(Path(scratch))
        print_header("Command", "Seconds")
        for command, *arguments in (
            ["prepare"],
            ["articles", folder / "articles.csv"],
            ["ingest", folder / "topics_pre_llm.csv", "--label-set", "topic"],
            ["train", "topic"],
            ["cluster"],
        ):
            start = time.perf_counter()
            install.run(command, *arguments)
            print_row(f"`{command}`", f"{time.perf_counter() - start:.1f}")

        with install.serve() as server:
            api = server.client(install.run("token", "forum"))
            for row in later:
                api.post("feedback/", json={name: row[name] for name in ("id", "created_at", "subject", "text")})
            wait_for(lambda: not api.get("feedback/", params={"status": "pending"}).json()["results"])
            results = api.get("feedback/", params={"limit": LATER_QUESTIONS}).json()["results"]

    done = [result for result in results if result["status"] == "done"]
    print_header("Posted", "Done", "With intent and topics", "With a sub-topic", "With suggestions", "Not done")
    print_row(
        len(results),
        len(done),
        sum(bool(result["labels"]["intent"] and result["labels"]["topic"]) for result in done),
        sum(bool(result["subtopics"]) for result in done),
        sum(bool(result["suggestions"]) for result in done),
        ", ".join(sorted(f"{r['reason']} ({r['language']})" for r in results if r["status"] != "done")),
    )
    for result in random.Random(0).sample(done, shown):
        show(result)


def show(result: dict[str, Any]) -> None:
    def scored(name: str, item: dict[str, Any]) -> str:
        return f"{item[name]} {item['score']:.2f}{'*' * item['confident']}"

    print("\n" + textwrap.shorten(cleaned_texts([result])[0], 330))
    print("  ", "; ".join(scored("label", labels[0]) for labels in result["labels"].values()))
    print("   sub-topic:", "; ".join(subtopic["name"] for subtopic in result["subtopics"]))
    print("   articles:", "; ".join(scored("title", suggestion) for suggestion in result["suggestions"]))


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--show", type=int, default=0, help="print this many results to read; * marks a confident one")
    arguments = parser.parse_args()
    run(arguments.data.resolve() / "sumo_thunderbird", arguments.show)
