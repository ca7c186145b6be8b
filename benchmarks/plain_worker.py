"""The baseline pipeline: a Celery task for each message that only encodes it and saves the vector."""

from functools import cache
from typing import Any

from celery import shared_task


@cache
def model() -> Any:
    from sentence_transformers import SentenceTransformer

    from learn.encoder import DEFAULT_MODEL
    from learn.encoder.files import fetch_model

    return SentenceTransformer(str(fetch_model(DEFAULT_MODEL)))


@shared_task(name="encode_one")
def encode_one(message_id: int) -> None:
    from feedback.models import Embedding, Message

    message = Message.objects.get(pk=message_id)
    vector = model().encode(message.text, show_progress_bar=False)
    Embedding.objects.create(message=message, encoder="plain", vector=vector.tobytes())
