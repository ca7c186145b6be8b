"""The encoder in use, and the vectors it has made."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from huggingface_hub.constants import HF_ASSETS_CACHE

from core import bulk, progress, state
from core.errors import Refusal
from feedback.models import Embedding, Message
from learn.arrays import Matrix, Vector
from learn.encoder import DEFAULT_MODEL, Encoder, EncoderError, load_encoder

ENCODER = "encoder"


class Encoded(NamedTuple):
    ids: list[int]
    texts: list[str]
    vectors: Matrix


def active_encoder() -> str:
    """The encoder that made the stored vectors. It follows the setting only once everything is encoded again."""
    return str(state.get(ENCODER) or settings.VOC_ENCODER or DEFAULT_MODEL)


@lru_cache(maxsize=2)
def get_encoder(name: str) -> Encoder:
    try:
        return load_encoder(name, settings.VOC_DEVICE)
    except EncoderError as error:
        raise Refusal(str(error)) from error


def encode(texts: Sequence[str], encoder: str) -> Matrix:
    """Rounded as they will be stored, so that a fresh vector and a stored one give the same answers."""
    return get_encoder(encoder).encode(texts).astype(np.float16).astype(np.float32)


def encode_shipped(texts: Sequence[str], encoder: str) -> Matrix:
    """For texts that come with VoC and that every training needs again: cached beside the downloaded models."""
    # One fresh vector stands for the encoder, since a folder can come to hold another model under the same name.
    digest = hashlib.sha256(pack(encode(texts[:1], encoder)) + repr(texts).encode()).hexdigest()
    path = Path(HF_ASSETS_CACHE) / "voc" / f"{digest}.vectors"
    with suppress(OSError):
        return unpack([path.read_bytes()], len(texts))
    vectors = encode(texts, encoder)
    with suppress(OSError):  # A cache that cannot be written only costs time.
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(uuid4().hex)
        draft.write_bytes(pack(vectors))
        draft.rename(path)
    return vectors


def pack(vectors: Matrix) -> bytes:
    return vectors.astype("<f2").tobytes()


def unpack(blobs: Iterable[bytes | memoryview], rows: int) -> Matrix:
    flat = np.frombuffer(b"".join(blobs), dtype="<f2").astype(np.float32)
    return flat.reshape(rows, -1) if rows else flat.reshape(0, 0)


def encoded_pages(messages: QuerySet[Message], encoder: str) -> Iterator[Encoded]:
    """The cleaned texts and stored vectors of finished messages, in chunks, by id."""
    for page in bulk.pages(messages.filter(status=Message.Status.DONE)):
        if (encoded := load_encoded((pk for (pk,) in page), encoder)).ids:
            yield encoded


def load_encoded(message_ids: Iterable[int], encoder: str) -> Encoded:
    """The same for chosen messages, in one piece. Those that are not finished are left out."""
    wanted, vectors = sorted(message_ids), None
    ids: list[int] = []
    texts: list[str] = []
    for chunk in bulk.chunks(wanted):
        rows = bulk.select(
            "SELECT message_id, cleaned, vector FROM feedback_embedding JOIN feedback_message m ON m.id = message_id "
            "WHERE m.id IN (%s) AND encoder = %s AND status = 'done' ORDER BY message_id",
            chunk,
            encoder,
        )
        if rows:
            own = unpack((vector for *_, vector in rows), len(rows))
            vectors = np.empty((len(wanted), own.shape[1]), dtype=np.float32) if vectors is None else vectors
            vectors[len(ids) : len(ids) + len(rows)] = own
            ids += [pk for pk, *_ in rows]
            texts += [text for _, text, _ in rows]
    return Encoded(ids, texts, encode([], encoder) if vectors is None else vectors[: len(ids)])


def load_vectors(message_ids: Collection[int], encoder: str) -> tuple[list[int], Matrix]:
    """Those of these messages that have a vector, in the order given, and their vectors."""
    blobs = dict(Embedding.objects.filter(message__in=message_ids, encoder=encoder).values_list("message", "vector"))
    ids = [pk for pk in message_ids if pk in blobs]
    return ids, unpack((blobs[pk] for pk in ids), len(ids))


def insert_vectors(vectors: Iterable[tuple[int, Vector]], encoder: str) -> None:
    bulk.insert(Embedding, ["message_id", "encoder", "vector"], ((pk, encoder, pack(vector)) for pk, vector in vectors))


def encode_missing(encoder: str) -> None:
    """Give every finished message a vector from this encoder."""
    missing = Message.objects.filter(status=Message.Status.DONE).exclude(embeddings__encoder=encoder)
    advance = progress.begin("Encoding messages", missing.count())
    for page in bulk.pages(missing, "cleaned"):
        vectors = encode([text for _, text in page], encoder)
        with transaction.atomic():
            unchanged = set(missing.filter(pk__in=[pk for pk, _ in page]).values_list("pk", "cleaned"))
            insert_vectors(((row[0], v) for row, v in zip(page, vectors, strict=True) if row in unchanged), encoder)
        advance(len(page))
