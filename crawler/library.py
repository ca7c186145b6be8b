"""The issue library: store articles, encode what changed, and load it for ranking."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.db import transaction

from core import bulk, progress, state
from crawler.models import Article, ArticleEmbedding
from feedback.cleaning import plain_text
from feedback.intake import storable
from feedback.vectors import encode, pack, unpack
from learn.retrieval import Document, Library, split_passages, texts_to_encode

LIBRARY = "library"  # The revision that changes with any article.
EDITED = "library_edited"  # And the one that changes before that, when there is something to encode or rank anew.
ARTICLES_PER_PASS = 50


@dataclass(frozen=True)
class LoadedLibrary:
    article_ids: list[int]  # The article behind each document.
    titles: list[str]
    documents: dict[str, int]  # By an article's id and by its address, as links name it.
    index: Library


def save_article(article: Article, *, title: str, text: str, **fields: Any) -> str:
    """Say whether it was added, changed or unchanged. It is suggested once `encode_articles` has run."""
    title = " ".join(storable(title).split())[: Article._meta.get_field("title").max_length]
    values = {"title": title, "text": storable(text), **fields}
    changed = {name for name, value in values.items() if getattr(article, name) != value}
    if article.pk and not changed:
        return "unchanged"
    outcome = "changed" if article.pk and article.listed else "added"
    for name, value in values.items():
        setattr(article, name, value)
    write_article(article, reworded=bool(changed & {"title", "text"}))
    return outcome


def write_article(article: Article, *, reworded: bool) -> None:
    with transaction.atomic():
        if reworded:
            article.passages = split_passages(plain_text(article.text) or article.title)
        article.save()
        if reworded:
            article.embeddings.all().delete()
        state.touch(EDITED)


def encode_articles(encoder: str) -> None:
    """Encode the articles that are new or reworded, and put the library as it now stands into use."""
    missing = Article.objects.filter(listed=True).exclude(embeddings__encoder=encoder)
    ids = list(missing.values_list("pk", flat=True))
    advance = progress.begin("Encoding articles", len(ids))
    for chunk in bulk.chunks(ids, ARTICLES_PER_PASS):
        articles = list(missing.filter(pk__in=chunk).only("title", "passages", "updated_at"))
        texts = [texts_to_encode(article.title, article.passages) for article in articles]
        vectors = encode([text for own in texts for text in own], encoder)
        split = np.split(vectors, np.cumsum([len(own) for own in texts], dtype=int))
        with transaction.atomic():
            unedited = set(Article.objects.filter(pk__in=chunk).values_list("pk", "updated_at"))
            embeddings = (
                ArticleEmbedding(article=article, encoder=encoder, rows=len(own), vectors=pack(own))
                for article, own in zip(articles, split, strict=False)
                if (article.pk, article.updated_at) in unedited
            )
            ArticleEmbedding.objects.bulk_create(embeddings, ignore_conflicts=True)
        advance(len(chunk))
    state.touch(LIBRARY)


@lru_cache(maxsize=1)
def load_library(encoder: str, revision: str | None) -> LoadedLibrary:
    encoded = ArticleEmbedding.objects.filter(encoder=encoder, article__listed=True).order_by("article__key")
    rows = encoded.values_list(
        "article", "article__key", "article__url", "article__title", "article__passages", "rows", "vectors"
    )
    article_ids, documents, by_key, by_url = [], [], {}, {}
    for number, (article_id, key, url, title, passages, count, vectors) in enumerate(rows.iterator()):
        article_ids.append(article_id)
        documents.append(Document(title, passages, unpack([vectors], count)))
        by_key[key] = by_url[url] = number
    titles = [document.title for document in documents]
    return LoadedLibrary(article_ids, titles, by_url | by_key, Library(documents))
