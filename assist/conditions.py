"""The SQL behind the filters that take more than a comparison."""

from typing import Any

from django.db.models import BooleanField, Exists, F, Func, OuterRef, Q, QuerySet, Value

from assist.models import ArticleLink, Suggestion
from crawler.models import Article
from intents.models import INTENT, TOPIC, Label, Tag
from topics.models import Membership

LEAD_INTENTS = ("buying_intent", "pricing_query")
NOT_QUESTIONS = ("feedback", "other")
MAX_COLONS_IN_A_FIELD_NAME = 3


class HasField(Func):
    """Whether JSON holds a text under a name. Django's own key lookups take "2024" or "5.0" for numbers."""

    output_field = BooleanField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        (fields, _), (_, name), (_, value) = map(compiler.compile, self.get_source_expressions())
        return f"EXISTS (SELECT 1 FROM json_each({fields}) WHERE key = %s AND value = %s)", [*name, *value]

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        (fields, _), (_, name), (_, value) = map(compiler.compile, self.get_source_expressions())
        return f"({fields} ->> %s::text = %s)", [*name, *value]


def with_field(pair: str) -> Q:
    """`name:value`. Either can have colons of its own, so each way to read it counts."""
    colons = [place for place, character in enumerate(pair) if character == ":"][: MAX_COLONS_IN_A_FIELD_NAME + 1]
    found = Q()
    for place in colons:
        found |= Q(HasField(F("fields"), Value(pair[:place].strip()), Value(pair[place + 1 :].strip())))
    return found


def with_label(name: str) -> Q:
    """A label's name, or `set:name` where two sets share it."""
    label_set, _, label = name.partition(":")
    labels = Label.objects.filter(Q(name__iexact=name) | Q(label_set__name=label_set, name__iexact=label))
    return _has(Tag.objects.filter(label__in=list(labels.values_list("pk", flat=True))))


def shipped_labels(label_set: str, *names: str) -> QuerySet[Label]:
    """These labels whatever they have been renamed to, or the user's own of the same names."""
    return Label.objects.filter(Q(shipped_as__in=names) | Q(shipped_as="", name__in=names), label_set__name=label_set)


def lead_tags() -> QuerySet[Tag]:
    return Tag.objects.filter(label__in=shipped_labels(INTENT, *LEAD_INTENTS), confident=True)


def is_lead(wanted: bool) -> Q:
    return _has(lead_tags()) if wanted else ~_has(lead_tags())


def without(what: str) -> Q:
    if what == "date":
        return Q(created_at=None)
    if what == "topic":
        return ~_has(Tag.objects.filter(label__label_set__name=TOPIC))
    return ~_has(Membership.objects.all())


def unplaced_in(topic_id: int) -> Q:
    return _has(Tag.objects.filter(label=topic_id)) & ~_has(Membership.objects.filter(subtopic__topic=topic_id))


def is_timed(wanted: bool) -> Q:
    """A ticket that was resolved before it was written has a wrong date, not a negative time."""
    timed = Q(resolved_at__gte=F("created_at"), resolved_at__isnull=False, created_at__isnull=False)
    return timed if wanted else ~timed


def suggested_first(key: str) -> Q:
    return _has(Suggestion.objects.filter(rank=0, article__key=key))


def answered_with(key: str) -> Q:
    """A link names its article by id or by address."""
    addresses = Article.objects.filter(key=key).exclude(url="").values_list("url", flat=True)
    return _has(ArticleLink.objects.filter(helpful=True, article__in=[key, *addresses]))


def not_helped_by(key: str) -> Q:
    return _has(ArticleLink.objects.filter(helpful=False, article=key))


def is_unanswered(wanted: bool) -> Q:
    """A question for which no agent used an article, and none is suggested with confidence and left standing."""
    listed = Article.objects.filter(listed=True)
    used = ArticleLink.objects.filter(
        Q(article__in=listed.values("key")) | Q(article__in=listed.values("url")), helpful=True
    )
    rejected = ArticleLink.objects.filter(message=OuterRef("message"), article=OuterRef("article__key"), helpful=False)
    confident = Suggestion.objects.filter(~Exists(rejected), confident=True)
    remarks = Tag.objects.filter(label__in=shipped_labels(INTENT, *NOT_QUESTIONS))
    unanswered = ~_has(confident) & ~_has(used) & ~_has(remarks)
    return unanswered if wanted else ~unanswered


def with_words(text: str) -> Q:
    """Every word, anywhere in the customer's own words; or the whole text as a ticket's id or a customer."""
    every_word = Q()
    for word in words_of(text):
        # SQLite's LIKE knows upper and lower case in ASCII only.
        lookup, value = ("icontains", word) if word.isascii() else ("iregex", _as_pattern(word))
        unread = Q(cleaned="") & (Q(**{f"subject__{lookup}": value}) | Q(**{f"text__{lookup}": value}))
        every_word &= Q(**{f"cleaned__{lookup}": value}) | unread
    return every_word | Q(external_id=text) | Q(customer=text)


def words_of(text: str) -> list[str]:
    """Words in double quotes stay together."""
    words = []
    for place, part in enumerate(text.split('"')):
        words += [" ".join(part.split())] if place % 2 else part.split()
    return [word for word in dict.fromkeys(words) if word]


def _as_pattern(word: str) -> str:
    return "".join(f"\\{c}" if c.isascii() and not c.isalnum() else c for c in word)


def _has(rows: QuerySet[Any]) -> Q:
    return Q(Exists(rows.filter(message=OuterRef("pk"))))
