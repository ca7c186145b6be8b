"""Crawl saved help pages on loopback and score the articles: python -m benchmarks.help_pages --data DATA"""

import argparse
import csv
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from crawler.spider import Finished, Page, crawl_site

DUPLICATE = "duplicate of "


class QuietHandler(SimpleHTTPRequestHandler):
    """Its folder indexes are the listings through which the spider finds the pages."""

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def served(folder: Path) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def page_name(path: str) -> str:
    return path.removesuffix("index.html")


def collapse(text: str) -> str:
    return " ".join(text.split())


def faults(row: dict[str, str], page: Page | None) -> list[str]:
    """A FAQ page is titled by its questions, so it must be split instead of carrying the page's title."""
    if page is None:
        return ["not reached"]
    if row["kind"] == "listing":
        return ["became an article"] if page.articles else []
    if not page.articles:
        return [page.reason]
    found = []
    if row["kind"] == "faq":
        if sum("#" in article.url for article in page.articles) < 2:
            found.append("not split into questions")
    elif page.articles[0].title != collapse(row["expected_title"]):
        found.append(f"title {page.articles[0].title!r}")
    text = collapse(" ".join(f"{article.title} {article.text}" for article in page.articles))
    if collapse(row["must_contain"]) not in text:
        found.append("required phrase missing")
    if collapse(row["must_not_contain"]) in text:
        found.append("boilerplate kept")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds help_html/")
    folder = parser.parse_args().data / "help_html"
    with (folder / "index.csv").open(encoding="utf-8", newline="") as index:
        rows = list(csv.DictReader(index))
    with served(folder) as address:
        events = list(crawl_site(address, {}))
    pages = {page_name(event.url.removeprefix(address)): event for event in events if isinstance(event, Page)}
    unscored = dict(pages)

    totals = Counter(row["kind"] for row in rows)
    right: Counter[str] = Counter()
    for row in rows:
        page = unscored.pop(page_name(row["file"]), None)
        if page and page.reason.startswith(DUPLICATE):
            print(f"{row['file']}: scored by the page that it was folded into")
            page = pages[page_name(page.reason.removeprefix(DUPLICATE + address))]
        found = faults(row, page)
        right[row["kind"]] += not found
        if found:
            print(f"{row['file']}: {', '.join(found)}")
    for kind, total in totals.items():
        print(f"{kind}: {right[kind]} of {total} right")
    passed, total = right.total() - right["listing"], totals.total() - totals["listing"]
    print(f"All articles: {passed} of {total} ({passed / total:.1%})")
    mistaken = sum(bool(page.articles) for page in unscored.values())
    print(f"Folder indexes taken for articles: {mistaken} of {len(unscored)}")
    print(*(event for event in events if isinstance(event, Finished)))


if __name__ == "__main__":
    main()
