"""A message's result: one format for the API, the commands, the pages and the CRMs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import NotRequired, TypedDict

from assist.analysis import Findings, current_analyzer
from assist.models import Suggestion
from assist.suggestions import Suggested
from crawler.models import Article
from feedback.incoming import Incoming
from feedback.intake import as_stored
from feedback.models import Message
from intents.models import TOPIC, Label, LabelSet
from intents.predictions import SHOWN_LABELS
from intents.tags import Ranking, stored_rankings
from intents.verdicts import Verdict, Verdicts, verdicts_on
from topics.models import Membership, SubTopic


class LabelResult(TypedDict):
    label: str
    score: float
    confident: bool
    by: NotRequired[str]


class SubTopicResult(TypedDict):
    id: int
    topic: str | None
    name: str
    keywords: list[str]


class SuggestionResult(TypedDict):
    article_id: str
    title: str
    url: str
    passage: str
    score: float
    confident: bool


class Result(TypedDict):
    id: int | None
    source: str | None
    external_id: str | None
    created_at: str | None
    subject: str
    text: str
    language: str | None
    status: str
    reason: NotRequired[str]
    labels: dict[str, list[LabelResult]]
    subtopics: list[SubTopicResult]
    suggestions: list[SuggestionResult]


def results_of(messages: Sequence[Message]) -> list[Result]:
    """The stored results of up to about a thousand messages, in a fixed number of queries."""
    # What a pending message has is left from before its text was edited.
    ids = [message.pk for message in messages if message.status == Message.Status.DONE]
    findings: dict[int, Findings] = defaultdict(Findings)
    for (message_id, label_set_id), ranking in stored_rankings(ids).items():
        findings[message_id].rankings[label_set_id] = ranking
    for message_id, subtopic_id in Membership.objects.filter(message__in=ids).values_list("message", "subtopic"):
        findings[message_id].subtopic_ids.append(subtopic_id)
    suggestions = Suggestion.objects.filter(message__in=ids).order_by("message", "rank")
    for message_id, *suggested in suggestions.values_list("message", *Suggested._fields):
        findings[message_id].suggestions.append(Suggested(*suggested))
    verdicts = verdicts_on([message.pk for message in messages])
    return _results(messages, [findings[message.pk] for message in messages], verdicts)


def analyze(items: Sequence[Incoming]) -> list[Result]:
    """The results that these texts would get. Nothing is stored."""
    messages = [
        Message(
            external_id=i.external_id or "",
            created_at=i.created_at,
            subject=as_stored(i.subject),
            text=as_stored(i.text),
        )
        for i in items
    ]
    analyses = current_analyzer().analyze([(message.subject, message.text) for message in messages])
    for message, analysis in zip(messages, analyses, strict=True):
        message.language, message.reason = analysis.cleaned.language, analysis.cleaned.skip_reason
        message.status = analysis.status
    return _results(messages, [analysis.findings for analysis in analyses], {})


@dataclass(frozen=True)
class Names:
    """What the ids in a batch of findings stand for. An id that is missing here has since been removed."""

    label_sets: dict[int, str]
    labels: dict[int, str]
    subtopics: dict[int, SubTopic]
    articles: dict[int, Article]


def _results(messages: Sequence[Message], findings: Sequence[Findings], verdicts: Verdicts) -> list[Result]:
    subtopic_ids = {pk for found in findings for pk in found.subtopic_ids}
    article_ids = {suggested.article_id for found in findings for suggested in found.suggestions}
    names = Names(
        dict(LabelSet.objects.values_list("pk", "name")),
        dict(Label.objects.order_by().values_list("pk", "name")),
        SubTopic.objects.filter(status=SubTopic.Status.ACTIVE).only("topic", "name", "keywords").in_bulk(subtopic_ids),
        Article.objects.filter(listed=True).only("key", "title", "url", "passages").in_bulk(article_ids),
    )
    return [_result(message, found, verdicts, names) for message, found in zip(messages, findings, strict=True)]


def _result(message: Message, found: Findings, verdicts: Verdicts, names: Names) -> Result:
    labels = {
        name: _labels(found.rankings.get(pk, []), verdicts.get((message.pk, pk)), names)
        for pk, name in names.label_sets.items()
    }
    written = message.created_at
    result = Result(
        id=message.pk,
        source=message.source.name if message.pk else None,
        external_id=message.external_id or None,
        created_at=written.astimezone(UTC).isoformat().replace("+00:00", "Z") if written else None,
        subject=message.subject,
        text=message.text,
        language=message.language or None,
        status=str(message.status),
        labels=labels,
        subtopics=_subtopics(found.subtopic_ids, labels[TOPIC], names),
        suggestions=[
            _suggestion(s, names.articles[s.article_id]) for s in found.suggestions if s.article_id in names.articles
        ],
    )
    if message.reason:
        result["reason"] = message.reason
    return result


def _labels(ranking: Ranking, verdict: Verdict | None, names: Names) -> list[LabelResult]:
    given = [LabelResult(label=names.labels[pk], score=1.0, confident=True, by="person") for pk in verdict or ()]
    # Once people have decided, the model's other guesses are shown but no longer stood behind.
    predicted = [
        LabelResult(label=names.labels[pk], score=score, confident=confident and verdict is None)
        for pk, score, confident in ranking
        if pk in names.labels and pk not in (verdict or ())
    ]
    return [label for place, label in enumerate(given + predicted) if place < SHOWN_LABELS or label["confident"]]


def _subtopics(subtopic_ids: list[int], topics: list[LabelResult], names: Names) -> list[SubTopicResult]:
    results = [
        SubTopicResult(id=s.pk, topic=names.labels.get(s.topic_id or 0), name=s.name, keywords=s.keywords)
        for s in filter(None, map(names.subtopics.get, subtopic_ids))
    ]
    places: dict[str | None, int] = {topic["label"]: place for place, topic in enumerate(topics)}
    return sorted(results, key=lambda subtopic: places.get(subtopic["topic"], len(places)))


def _suggestion(suggested: Suggested, article: Article) -> SuggestionResult:
    # A reworded article can have fewer passages, until its suggestions have been refreshed.
    passage = article.passages[min(suggested.passage, len(article.passages) - 1)]
    return SuggestionResult(
        article_id=article.key,
        title=article.title,
        url=article.url,
        passage=passage,
        score=suggested.score,
        confident=suggested.confident,
    )
