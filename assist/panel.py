"""The agent's panel for one message, and what an agent can do in it. Our own page and CRM sidebars both show it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.http import QueryDict

from assist.analysis import current_analyzer
from assist.models import ArticleLink
from assist.results import LabelResult, Result
from assist.suggestions import rate_article
from core.errors import Refusal
from crawler.models import Article
from feedback.models import Message
from feedback.vectors import load_encoded
from intents.annotations import give_answer
from intents.models import TOPIC, Annotation, LabelSet, TrainedModel
from topics.placement import follow_topics

SHOWN_PRECEDENTS = 3
MIN_PRECEDENT_SIMILARITY = 0.5  # Below this, two tickets share little more than a product.


class LabelRow(NamedTuple):
    label_set: LabelSet
    labels: list[LabelResult]
    chosen: list[str]


class Precedent(NamedTuple):
    message: Message
    article: Article


@dataclass
class Panel:
    result: Result
    label_rows: list[LabelRow]
    unmeasured: list[str]  # Label sets whose precision has not been measured on the user's own labels.
    has_library: bool
    has_answer: bool
    used: list[str] = field(default_factory=list)
    not_helpful: list[str] = field(default_factory=list)
    precedents: list[Precedent] = field(default_factory=list)


def build_panel(result: Result, *, with_precedents: bool = True) -> Panel:
    """A sidebar leaves the precedents out, since they show other tickets' text."""
    rows = [
        LabelRow(label_set, labels, [label["label"] for label in labels if label["confident"]])
        for label_set in LabelSet.objects.prefetch_related("labels")
        if (labels := result["labels"].get(label_set.name, [])) or (result["id"] and label_set.labels.all())
    ]
    panel = Panel(
        result,
        rows,
        unmeasured=list(
            TrainedModel.objects.filter(active=True, measured=False).values_list("label_set__name", flat=True)
        ),
        has_library=Article.objects.filter(listed=True).exists(),
        has_answer=any(suggestion["confident"] for suggestion in result["suggestions"]),
    )
    if result["id"]:
        for article, helpful in ArticleLink.objects.filter(message=result["id"]).values_list("article", "helpful"):
            (panel.used if helpful else panel.not_helpful).append(article)
    if with_precedents and result["status"] == Message.Status.DONE and not panel.has_answer:
        panel.precedents = _precedents(result)
    return panel


def _precedents(result: Result) -> list[Precedent]:
    """Earlier tickets like this one, each with an article that answered it."""
    links = ArticleLink.objects.filter(helpful=True).exclude(message=result["id"] or 0)
    if not links.exists():
        return []
    analyzer = current_analyzer()
    vector = analyzer.analyze([(result["subject"], result["text"])])[0].vector
    if vector is None:
        return []
    nearest = load_encoded(analyzer.suggester.similar_messages(vector, 3 * SHOWN_PRECEDENTS), analyzer.encoder)
    similarity = dict(zip(nearest.ids, (nearest.vectors @ vector).tolist(), strict=True))
    library = analyzer.suggester.library
    precedents = {}
    for link in links.filter(message__in=nearest.ids).select_related("message"):
        if similarity[link.message_id] >= MIN_PRECEDENT_SIMILARITY and link.article in library.documents:
            article_id = library.article_ids[library.documents[link.article]]
            if article := Article.objects.filter(pk=article_id, listed=True).first():
                precedents[link.message_id] = Precedent(link.message, article)
    return [precedents[pk] for pk in sorted(precedents, key=lambda pk: -similarity[pk])][:SHOWN_PRECEDENTS]


def apply_action(message: Message, form: QueryDict, *, rater: str) -> None:
    """Record a button press from the panel: a verdict on an article, or a correction of one label set."""
    if "label_set" in form:
        _correct(message, form["label_set"], form.getlist("labels"), rater)
    elif article := Article.objects.filter(key=form.get("used") or form.get("not_helpful")).first():
        rate_article(message, article, helpful="used" in form)
    else:
        raise Refusal("That article is no longer in the library.")


def _correct(message: Message, set_name: object, names: list[str], rater: str) -> None:
    label_set = LabelSet.objects.filter(name=set_name).first()
    label_ids = list(label_set.labels.filter(name__in=names).values_list("pk", flat=True)) if label_set else []
    if label_set is None or len(label_ids) != len(names):
        raise Refusal("The labels have changed meanwhile; choose again.")
    give_answer(message.pk, label_set, label_ids, rater=rater, origin=Annotation.Origin.CORRECTION)
    if label_set.name == TOPIC:
        follow_topics(Message.objects.filter(pk=message.pk))
