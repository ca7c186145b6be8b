"""The API's fields. They check what comes in, and describe both directions for the OpenAPI page."""

import math
from datetime import datetime
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from feedback.files.values import parse_list
from feedback.incoming import MAX_NAME_LENGTH, MAX_TEXT_BYTES, Incoming
from feedback.intake import storable

MAX_LIST_LENGTH = 100
MAX_FIELD_LENGTH = 1000
YEARS = range(1900, 2200)
OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


@extend_schema_field(str)
class TextField(serializers.Field[str, Any, str, Any]):
    """Unlike CharField it takes any string as it is, since a customer's words are kept as they came."""

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            raise serializers.ValidationError("Must be a string.")
        if len(data.encode(errors="replace")) > MAX_TEXT_BYTES:
            raise serializers.ValidationError("Over the limit of 1 MB.")
        return data


class NameField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=MAX_NAME_LENGTH, allow_blank=True, **options)

    def to_internal_value(self, data: Any) -> str:
        return storable(super().to_internal_value(data))


class NamesField(serializers.ListField):
    """A list, or one string with `|` between the names as in a file."""

    def __init__(self) -> None:
        super().__init__(child=NameField(), max_length=MAX_LIST_LENGTH, **OPTIONAL)

    def to_internal_value(self, data: Any) -> list[Any]:
        names = list(parse_list(data)) if isinstance(data, str) else data
        if isinstance(names, list) and len(names) > MAX_LIST_LENGTH:  # DRF would first check each of them.
            raise serializers.ValidationError(f"Over the limit of {MAX_LIST_LENGTH} names.")
        return [name for name in super().to_internal_value(names) if name]


class MomentField(serializers.DateTimeField):
    def to_internal_value(self, value: Any) -> datetime:
        moment = super().to_internal_value(value)
        if moment.year not in YEARS:
            raise serializers.ValidationError(f"The year must be from {YEARS[0]} to {YEARS[-1]}.")
        return moment


class TextSerializer(serializers.Serializer[Any]):
    text = TextField(allow_null=True)
    subject = TextField(**OPTIONAL)


class FeedbackSerializer(serializers.Serializer[Any]):
    text = TextField(**OPTIONAL, help_text="Plain text or HTML. Required unless there is a subject or a rating.")
    subject = TextField(**OPTIONAL)
    id = NameField(**OPTIONAL, help_text="Your own id. Sending it again adds nothing; with other text it is an edit.")
    created_at = MomentField(**OPTIONAL, help_text="When the customer wrote. By default, now.")
    channel = NameField(**OPTIONAL)
    customer = NameField(**OPTIONAL)
    rating = serializers.FloatField(**OPTIONAL)
    solved = serializers.BooleanField(**OPTIONAL)
    resolved_at = MomentField(**OPTIONAL)
    article_ids = NamesField()
    labels = NamesField()
    rater = NameField(**OPTIONAL)

    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        # Added here because a serializer has attributes of these names itself.
        free_field = serializers.CharField(max_length=MAX_FIELD_LENGTH, allow_blank=True)
        free_fields = serializers.DictField(child=free_field, help_text="Your own fields, to filter by.", **OPTIONAL)
        return {**super().get_fields(), "label": NameField(**OPTIONAL), "fields": free_fields}

    def to_internal_value(self, item: dict[str, Any]) -> Any:
        """Senders fill in templates, so what a ticket lacks arrives as null or as an empty string."""
        item = _filled(item)
        if isinstance(fields := item.get("fields"), dict):
            if len(fields) > MAX_LIST_LENGTH:
                raise serializers.ValidationError({"fields": [f"Over the limit of {MAX_LIST_LENGTH} fields."]})
            item["fields"] = {storable(name): _as_text(value) for name, value in _filled(fields).items()}
        # DRF would also go through each field that was left out, which is most of them.
        valid, errors = {}, {}
        for name in filter(self.fields.fields.__contains__, item):
            try:
                valid[name] = self.fields[name].run_validation(item[name])
            except serializers.ValidationError as error:
                errors[name] = error.detail
        if errors:
            raise serializers.ValidationError(errors)
        return valid

    def validate(self, item: dict[str, Any]) -> dict[str, Any]:
        if not (item.get("text", "").strip() or item.get("subject", "").strip() or "rating" in item):
            raise serializers.ValidationError({"text": "Required, unless there is a subject or a rating."})
        if not math.isfinite(item.get("rating", 0)):
            raise serializers.ValidationError({"rating": "Must be a finite number."})
        return item


def _filled(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != ""}


def _as_text(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else storable(value) if isinstance(value, str) else value


def as_incoming(item: dict[str, Any]) -> Incoming:
    facts = {name: value for name, value in item.items() if name not in ("id", "label")}
    return Incoming(
        **{
            **facts,
            "text": item.get("text", ""),
            "external_id": item.get("id") or None,
            "created_at": item.get("created_at") or timezone.now().replace(microsecond=0),
            "article_ids": tuple(item.get("article_ids", ())),
            "labels": tuple(filter(None, [item.get("label"), *item.get("labels", ())])),
        }
    )
