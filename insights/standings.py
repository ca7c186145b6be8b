"""How often each article came first, was used and was found not helpful."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.models import Article
from feedback.mirrors import code_of
from insights.scope import Scope


class Standing(NamedTuple):
    id: int
    key: str
    title: str
    url: str
    listed: bool
    suggested: int
    used: int
    rejected: int


def standings(scope: Scope) -> list[Standing]:
    """By title."""
    ledger, suggestions, links = scope.ledger, scope.ledger.suggestions, scope.ledger.links
    articles = list(Article.objects.order_by("title").values_list("pk", "key", "title", "url", "listed"))
    first = _counts(
        suggestions.article.compress(ledger.holds(scope.messages, suggestions.message) & ~suggestions.later)
    )
    linked = ledger.holds(scope.messages, links.message)
    rejected = _counts(links.article.compress(linked & ~links.helpful))

    # A link names its article by id or by address, and a message that has both counts once.
    names, messages = (column.compress(linked & links.helpful) for column in (links.article, links.message))
    by_address = {code_of(url): code_of(key) for _, key, _, url, _ in articles if url}
    distinct, places = np.unique(names, return_inverse=True)
    keys, numbers = np.unique([by_address.get(name, name) for name in distinct.tolist()], return_inverse=True)
    pairs = np.unique(numbers[places] << 32 | messages)
    used = _counts(keys[pairs >> 32])
    return [
        Standing(*row, first.get(row[0], 0), used.get(code_of(row[1]), 0), rejected.get(code_of(row[1]), 0))
        for row in articles
    ]


def _counts(values: NDArray[np.integer]) -> dict[int, int]:
    distinct, counts = np.unique(values, return_counts=True)
    return dict(zip(distinct.tolist(), counts.tolist(), strict=True))
