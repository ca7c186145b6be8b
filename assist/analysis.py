"""Everything that the models say about a text. The workers, `analyze` and the agent view all come through here."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from assist.suggestions import HISTORY, Suggested, Suggester, load_suggester
from core import state
from crawler.library import LIBRARY
from feedback.cleaning import Cleaned, clean
from feedback.models import Message
from feedback.vectors import ENCODER, active_encoder, encode, get_encoder
from intents.models import TOPIC
from intents.predictions import MODELS, LoadedModel, active_models
from intents.tags import Ranking, counted_labels
from intents.training import train_shipped_sets
from intents.verdicts import Verdict
from learn.arrays import Vector
from learn.classifier import Features
from topics.placement import SUBTOPICS, Catalogue, load_catalogue, place

REVISIONS = (ENCODER, MODELS, SUBTOPICS, LIBRARY, HISTORY)

_loading = threading.Lock()  # Requests that arrive together load each model once.


@dataclass
class Findings:
    rankings: dict[int, Ranking] = field(default_factory=dict)  # By label set id.
    subtopic_ids: list[int] = field(default_factory=list)
    suggestions: list[Suggested] = field(default_factory=list)


@dataclass
class Analysis:
    cleaned: Cleaned
    vector: Vector | None = None  # None for a skipped text.
    findings: Findings = field(default_factory=Findings)

    @property
    def status(self) -> Message.Status:
        return Message.Status.SKIPPED if self.cleaned.skip_reason else Message.Status.DONE


@dataclass(frozen=True)
class Analyzer:
    revisions: list[str | None]
    encoder: str
    models: list[LoadedModel]
    catalogue: Catalogue
    suggester: Suggester

    def analyze(self, messages: Sequence[tuple[str, str]], topics: Sequence[Verdict | None] = ()) -> list[Analysis]:
        """Take (subject, text) pairs, and for each the main topics that people gave it, if any."""
        multilingual = get_encoder(self.encoder).multilingual
        analyses = [Analysis(clean(subject, text, multilingual=multilingual)) for subject, text in messages]
        readable = [row for row, analysis in enumerate(analyses) if not analysis.cleaned.skip_reason]
        if readable:
            self._fill([analyses[row] for row in readable], [topics[row] if topics else None for row in readable])
        return analyses

    def _fill(self, analyses: list[Analysis], given_topics: list[Verdict | None]) -> None:
        # Customers who wrote the same words share one answer.
        texts = list(dict.fromkeys(analysis.cleaned.text for analysis in analyses))
        row_of = {text: row for row, text in enumerate(texts)}
        rows = [row_of[analysis.cleaned.text] for analysis in analyses]

        vectors = encode(texts, self.encoder)
        features = Features(texts, vectors)
        rankings = {model.label_set_id: model.rank(features) for model in self.models}
        suggestions = self.suggester.suggest(texts, vectors)
        predicted = next((rankings[model.label_set_id] for model in self.models if model.label_set == TOPIC), None)
        main_topics = [
            [ranked.label_id for ranked in counted_labels(predicted[row] if predicted else [], given)]
            for row, given in zip(rows, given_topics, strict=True)
        ]
        subtopics = place(self.catalogue, vectors[rows], main_topics)

        for analysis, row, subtopic_ids in zip(analyses, rows, subtopics, strict=True):
            analysis.vector = vectors[row]
            own_rankings = {label_set_id: ranking[row] for label_set_id, ranking in rankings.items()}
            analysis.findings = Findings(own_rankings, subtopic_ids, suggestions[row])

    def is_current(self) -> bool:
        return self.revisions == _revisions()


def current_analyzer() -> Analyzer:
    """One query when nothing has changed; otherwise it reloads just the part that has."""
    with _loading:
        revisions = _revisions()
        if revisions[0] is None:
            _first_use()
            revisions = _revisions()
        encoder, models, subtopics, library, history = revisions
        assert encoder is not None
        get_encoder(encoder)
        suggester = load_suggester(encoder, library, history)
        return Analyzer(revisions, encoder, active_models(models), load_catalogue(encoder, subtopics), suggester)


def _first_use() -> None:
    encoder = active_encoder()
    train_shipped_sets()
    state.put(ENCODER, encoder)


def _revisions() -> list[str | None]:
    snapshot = state.snapshot()
    return [snapshot.get(name) for name in REVISIONS]
