"""Take ten much-linked articles out of Thunderbird's library, and see whether the content gaps ask for them."""

import json
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.common import Row, options, print_header, print_row, read_rows, write_rows
from benchmarks.installs import Install

REMOVED = 10
# Replies link these whatever the problem is.
GENERAL = {
    "troubleshoot-mode-thunderbird",
    "profiles-where-thunderbird-stores-user-data",
    "how-do-i-create-screenshot-my-problem",
    "getting-started-thunderbird-main-window-supernova",
}
LIST_GAPS = """
import json
from assist.filters import MessageFilter
from insights.gaps import content_gaps
from insights.scope import scope_of
(form := MessageFilter({"period": "all"})).is_valid()
members = lambda gap: [message.external_id for message in Message.objects.filter(pk__in=gap.unanswered_ids.tolist())]
print(json.dumps([[gap.subtopic.name, members(gap)] for gap in content_gaps(scope_of(form))]))
"""


def gaps_of(articles: list[Row], questions: list[Row]) -> list[tuple[str, list[str]]]:
    with tempfile.TemporaryDirectory() as folder:
        install = Install(Path(folder))
        install.run("articles", write_rows(install.folder / "articles.csv", articles))
        install.run("ingest", write_rows(install.folder / "questions.csv", questions))
        install.run("cluster")
        return list(json.loads(install.run("shell", "--verbosity", "0", "--command", LIST_GAPS)))


def run(folder: Path) -> None:
    pairs = read_rows(folder / "question_article_pairs.csv")
    links = {row["id"]: row["article_ids"].split("|") for row in pairs}
    popular = Counter(key for keys in links.values() for key in keys if key not in GENERAL)
    removed = {key for key, _ in popular.most_common(REMOVED)}
    articles = [row for row in read_rows(folder / "articles.csv") if row["id"] not in removed]

    print_header("Links to the other articles", "Gaps", f"Found, of {REMOVED}", "Missed")
    for with_links in (True, False):
        questions = [{name: row[name] for name in ("id", "created_at", "subject", "text")} for row in pairs]
        for question in questions if with_links else []:
            question["article_ids"] = "|".join(key for key in links[question["id"]] if key not in removed)
        gaps = gaps_of(articles, questions)
        commonest = {Counter(key for pk in ids for key in links[pk]).most_common(1)[0][0] for _, ids in gaps}
        missed = ", ".join(sorted(removed - commonest))
        print_row("imported" if with_links else "none", len(gaps), len(removed & commonest), missed)


if __name__ == "__main__":
    run(options(__doc__).parse_args().data.resolve() / "sumo_thunderbird")
