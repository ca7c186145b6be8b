"""The tags and the answers, for counting."""

from typing import NamedTuple

from django.db.models import IntegerField, QuerySet
from django.db.models.functions import Coalesce

from core.mirrors import Ids, Mirror, columns_of
from intents.models import Annotation, Tag
from learn.arrays import Mask


class Tags(NamedTuple):
    message: Ids
    label: Ids
    confident: Mask
    by_person: Mask


class Answers(NamedTuple):
    message: Ids
    label_set: Ids
    label: Ids  # 0 where none applies.


def _answers(rows: QuerySet[Annotation]) -> Answers:
    return Answers(
        *columns_of(
            rows.values_list("message", "label_set", Coalesce("label", 0, output_field=IntegerField())),
            "u4",
            "u4",
            "u4",
        )
    )


def _tags(rows: QuerySet[Tag]) -> Tags:
    return Tags(*columns_of(rows.values_list(*Tags._fields), "u4", "u4", "?", "?"))


TAGS = Mirror("tags", Tag, "message_id", _tags)
ANSWERS = Mirror("answers", Annotation, "message_id", _answers)
