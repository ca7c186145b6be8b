"""Fill the library from a file."""

import re
from collections import Counter

from django.db import transaction
from django.utils.text import slugify

from core import bulk
from core.errors import Refusal
from core.jobs import Summary
from crawler.library import save_article
from crawler.models import MAX_URL_LENGTH, WEB_ADDRESS, Article
from feedback.files import Row, Table
from feedback.incoming import MAX_NAME_LENGTH
from feedback.intake import storable

COLUMN_NAMES = {
    "id": ("id", "article_id", "slug"),
    "title": ("subject", "title", "question"),
    "text": ("text", "body", "content", "answer"),
    "url": ("article_url", "url", "html_url", "link"),
}
TITLE_LENGTH = 120  # Of a title taken from the start of the text.


def import_articles(table: Table) -> Summary:
    columns = {part: table.find(*names) for part, names in COLUMN_NAMES.items()}
    if not columns["text"]:
        raise Refusal(f'The file needs a "text" column; it has {", ".join(table.columns)}.')
    outcomes = Counter({"added": 0, "changed": 0, "unchanged": 0})
    rejected: Counter[str] = Counter()
    seen: set[str] = set()
    for rows in bulk.chunks(table.rows(), 100):
        with transaction.atomic():
            for row in rows:
                outcome = row.problem or _import_row(row, columns, seen)
                (outcomes if outcome in outcomes else rejected)[outcome] += 1
    return {**outcomes, "rejected": dict(rejected)}


def _import_row(row: Row, columns: dict[str, str | None], seen: set[str]) -> str:
    """What became of the row, or why it was rejected."""
    cells = {part: storable(row.cells[column]) if column else "" for part, column in columns.items()}
    title = cells["title"] or cells["text"].partition("\n")[0][:TITLE_LENGTH]
    key = cells["id"] or (slugify(title, allow_unicode=True) or title)[:MAX_NAME_LENGTH]
    if not title:
        return "no text"
    if len(key) > MAX_NAME_LENGTH:
        return f"id over {MAX_NAME_LENGTH} characters"
    if key in seen:
        return "id or title repeated in the file"
    seen.add(key)
    url = _web_address(cells["url"])
    crawled = Article.objects.filter(url=url, site__is_sample=False)
    article = Article.objects.filter(key=key).first() or crawled.first() or Article()
    return save_article(
        article, key=key, title=title, text=cells["text"], url=url, listed=article.listed or article.gone, gone=False
    )


def _web_address(url: str) -> str:
    """Agents click this link, so anything but a web address is left out."""
    url = url.replace(" ", "%20")
    if re.match(r"[\w-]+(\.[\w-]+)+/", url):
        url = f"https://{url}"
    return url if len(url) <= MAX_URL_LENGTH and re.match(WEB_ADDRESS.regex, url) else ""
