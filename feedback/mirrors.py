"""What is counted and filtered by, of the messages themselves."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from math import nan
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from core.mirrors import Ids, Mirror, columns_of
from feedback.incoming import hashed
from feedback.models import Embedding, Message
from learn.signs import SIGNS_KEPT, Bits, signs_of

Codes = NDArray[np.int64]
Times = NDArray[np.int64]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
UNDATED = -(2**62)  # Earlier than any date.
STATUSES = {status: number for number, status in enumerate(Message.Status.values)}
UNKNOWN = -1


class Messages(NamedTuple):
    id: Ids
    source: Ids
    written: Times
    channel: Codes
    status: NDArray[np.int8]
    reason: Codes
    rating: NDArray[np.float64]  # NaN if there is none.
    solved: NDArray[np.int8]  # 1, 0 or UNKNOWN.
    hours_to_resolve: NDArray[np.float32]


class Fields(NamedTuple):
    message: Ids
    pair: Codes  # Of `name:value`.


class Signs(NamedTuple):
    message: Ids
    encoder: Codes
    bits: Bits


@lru_cache(maxsize=1000)
def code_of(text: str) -> int:
    """A number that stands for a text."""
    return int.from_bytes(hashed(text)[:8], signed=True)


def codes_of(texts: Iterable[str]) -> Codes:
    return np.fromiter(map(code_of, texts), np.int64)


def time_of(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def moment_of(time: int | np.int64) -> datetime:
    return EPOCH + int(time) * MICROSECOND


def _messages(rows: QuerySet[Message]) -> Messages:
    names = ("id", "source", "created_at", "channel", "status", "reason", "rating", "solved", "resolved_at")
    facts = (
        (
            pk,
            source,
            time_of(written) if written else UNDATED,
            code_of(channel),
            STATUSES[status],
            code_of(reason),
            nan if rating is None else rating,
            UNKNOWN if solved is None else solved,
            # A ticket that was resolved before it was written has a wrong date, not a negative time.
            (resolved - written) / timedelta(hours=1) if written and resolved and resolved >= written else nan,
        )
        for pk, source, written, channel, status, reason, rating, solved, resolved in rows.values_list(*names)
    )
    return Messages(*columns_of(facts, "u4", "u4", "i8", "i8", "i1", "i8", "f8", "i1", "f4"))


def _fields(rows: QuerySet[Message]) -> Fields:
    kept = rows.values_list("id", "fields")
    pairs = ((pk, code_of(f"{name}:{value}")) for pk, fields in kept for name, value in fields.items())
    return Fields(*columns_of(pairs, "u4", "i8"))


def _signs(rows: QuerySet[Embedding]) -> Signs:
    stored = list(rows.values_list("message", "encoder", "vector"))
    width = SIGNS_KEPT * 2  # Two encoders' vectors can differ in length.
    starts = b"".join(bytes(vector[:width]).ljust(width, b"\0") for *_, vector in stored)
    bits = signs_of(np.frombuffer(starts, "<f2").reshape(-1, SIGNS_KEPT).astype(np.float32))
    message, encoder = columns_of(((pk, code_of(encoder)) for pk, encoder, _ in stored), "u4", "i8")
    return Signs(message, encoder, bits)


MESSAGES = Mirror("messages", Message, "id", _messages)
FIELDS = Mirror("fields", Message, "id", _fields)
SIGNS = Mirror("signs", Embedding, "message_id", _signs)
