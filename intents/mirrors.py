"""The tags, for counting."""

from typing import NamedTuple

from django.db.models import QuerySet

from core.mirrors import Ids, Mirror, columns_of
from intents.models import Tag
from learn.arrays import Mask


class Tags(NamedTuple):
    message: Ids
    label: Ids
    confident: Mask
    by_person: Mask


def _tags(rows: QuerySet[Tag]) -> Tags:
    return Tags(*columns_of(rows.values_list(*Tags._fields), "u4", "u4", "?", "?"))


TAGS = Mirror("tags", Tag, "message_id", _tags)
