"""The filters above every insight page: those in force, and what else there is to choose."""

from collections import Counter
from typing import Any, NamedTuple

from django.utils.text import capfirst

from assist.filters import ALL_TIME, Choice
from core.templatetags.voc import words
from feedback.models import Message, Source
from insights.periods import TIME_FILTERS, Parameters, Period, local_day
from insights.scope import as_query
from intents.models import Label
from topics.models import SubTopic

PRESETS = {"7d": "7 days", "30d": "30 days", "13w": "13 weeks", "52w": "52 weeks", ALL_TIME: "All"}
MAX_OPTIONS = 300
MAX_CHANNELS = 100
SAMPLED_FOR_FIELDS = 500  # The latest messages' fields are offered; any other can be typed.
PHRASES = {
    "source": "Source: {}",
    "channel": "Channel: {}",
    "min_rating": "Rated {} or higher",
    "max_rating": "Rated {} or lower",
    "scale": "Rated on the scale {}",
    "without": "No {}",
    "suggested": "Suggested first: {}",
    "used": "Answered with: {}",
    "rejected": "Not helped by: {}",
    "q": "“{}”",
}
YES_AND_NO = {
    "unanswered": ("Unanswered", "Answered, or no question"),
    "lead": ("Leads", "Not leads"),
    "solved": ("Solved", "Not solved"),
    "resolved": ("Time to resolve known", "Time to resolve unknown"),
}


class Link(NamedTuple):
    text: str
    query: str
    current: bool = False


def filter_bar(choices: list[Choice], period: Period, own: Parameters = ()) -> dict[str, Any]:
    """`own` are the page's other parameters, which outlast a change of filters."""
    given = tuple((choice.name, choice.text) for choice in choices) + own
    timeless = tuple(pair for pair in given if pair[0] not in TIME_FILTERS)
    chips = [
        Link(_describe(choice), as_query(tuple(pair for pair in given if pair != (choice.name, choice.text))))
        for choice in choices
        if choice.name not in TIME_FILTERS
    ]
    labels = Label.objects.values_list("label_set__name", "name")
    return {
        "given": given,
        "timeless": timeless,
        "presets": [
            Link(text, as_query((("period", preset), *timeless)), preset == period.preset)
            for preset, text in PRESETS.items()
        ],
        "period": period,
        "first_day": local_day(period.since).isoformat() if period.since else "",
        "last_day": local_day(period.until).isoformat() if period.until else "",
        "chips": chips,
        "chosen": {choice.name for choice in choices},
        "sources": Source.objects.order_by("name").values_list("name", flat=True),
        "channels": _channels(),
        "labels": [{"set": label_set, "name": name} for label_set, name in labels],
        "fields": _recent_fields(),
    }


def _describe(choice: Choice) -> str:
    match choice.name:
        case "label":
            return words(capfirst(choice.text.replace(":", ": ", 1)))
        case "field":
            return choice.text.replace(":", ": ", 1)
        case "subtopic":
            name = SubTopic.objects.filter(pk=choice.value).values_list("name", flat=True).first()
            return f"Sub-topic: {name or choice.text}"
        case "unplaced":
            return f"No sub-topic in {words(Label.objects.filter(pk=choice.value).first() or choice.text)}"
        case name if name in YES_AND_NO:
            return YES_AND_NO[name][0 if choice.value else 1]
        case name:
            return str(capfirst(PHRASES.get(name, "{}").format(choice.text)))


def _channels() -> list[str]:
    """Hopping along the index, where DISTINCT would read all of it."""
    names, ordered = [""], Message.objects.order_by("channel").values_list("channel", flat=True)
    while len(names) <= MAX_CHANNELS and (name := ordered.filter(channel__gt=names[-1]).first()):
        names.append(name)
    return names[1:]


def _recent_fields() -> list[str]:
    latest = Message.objects.order_by("-pk").values_list("fields", flat=True)[:SAMPLED_FOR_FIELDS]
    pairs = Counter(f"{name}:{value}" for fields in latest for name, value in fields.items())
    return sorted(pair for pair, _ in pairs.most_common(MAX_OPTIONS))
