"""Choosing messages, with the same query parameters in the API and on the pages."""

from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.dateparse import parse_date, parse_datetime

from feedback.models import Message
from intents.models import Label, Tag

MAX_ID = 2**63 - 1


class MomentField(forms.CharField):
    """A time, or a day, which stands for the given time on that day."""

    def __init__(self, *, on_a_day: time, **options: Any) -> None:
        super().__init__(**options)
        self.on_a_day = on_a_day

    def clean(self, value: Any) -> datetime | None:
        if not (text := super().clean(value)):
            return None
        try:
            # An offset's plus sign arrives as a space unless the sender escaped it.
            moment = parse_date(text) or parse_datetime(text) or parse_datetime("+".join(text.rsplit(" ", 1)))
        except ValueError:
            moment = None
        if moment is None or not date.min.year < moment.year < date.max.year:
            raise forms.ValidationError("Use a date like 2027-01-31 or a time like 2027-01-31T09:30:00Z.")
        moment = moment if isinstance(moment, datetime) else datetime.combine(moment, self.on_a_day)
        return moment if timezone.is_aware(moment) else timezone.make_aware(moment)


def with_label(name: str) -> Exists:
    """A label's name, or `set:name` where two sets share it."""
    label_set, _, label = name.partition(":")
    labels = Label.objects.filter(Q(name__iexact=name) | Q(label_set__name=label_set, name__iexact=label))
    return Exists(Tag.objects.filter(message=OuterRef("pk"), label__in=list(labels.values_list("pk", flat=True))))


CONDITIONS: dict[str, Callable[[Any], Q | Exists]] = {
    "status": lambda status: Q(status=status),
    "label": with_label,
    "subtopic": lambda pk: Q(memberships__subtopic=pk),
    "since": lambda moment: Q(created_at__gte=moment),
    "until": lambda moment: Q(created_at__lte=moment),
}


class MessageFilter(forms.Form):
    status = forms.ChoiceField(choices=Message.Status, required=False)
    label = forms.CharField(required=False, help_text="A label's name, or `set:name`.")
    subtopic = forms.IntegerField(min_value=1, max_value=MAX_ID, required=False, help_text="A sub-topic's id.")
    since = MomentField(on_a_day=time.min, required=False, help_text="Written on or after this ISO date or time.")
    until = MomentField(on_a_day=time.max, required=False, help_text="Written on or before this ISO date or time.")

    def apply(self, messages: QuerySet[Message]) -> QuerySet[Message]:
        for name, condition in CONDITIONS.items():
            if (value := self.cleaned_data.get(name)) not in (None, ""):
                messages = messages.filter(condition(value))
        return messages
