"""Sources and their tokens."""

import hashlib
import secrets

from django.db import DEFAULT_DB_ALIAS

from core import bulk
from core.errors import Refusal
from feedback.incoming import MAX_NAME_LENGTH
from feedback.intake import storable
from feedback.models import Source


def ensure_source(name: str) -> Source:
    if not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
        raise Refusal(f"A source needs a name of 1 to {MAX_NAME_LENGTH} characters.")
    source, _ = Source.objects.get_or_create(name=storable(name).strip())
    if source.is_sample:
        raise Refusal(f'The source "{source}" belongs to the sample company and goes with it; choose another name.')
    return source


def issue_token(source: Source) -> str:
    token = f"voc_{secrets.token_urlsafe(32)}"
    source.token_hash = _hashed(token)
    source.save(update_fields=["token_hash"])
    return token


def source_of(token: str) -> Source | None:
    """With the fields that a post needs. Any other is read when it is asked for."""
    names = ["id", "name", "may_teach", "label_set", "is_sample"]
    rows = bulk.select(f"SELECT {', '.join(names)} FROM feedback_source WHERE token_hash = %s", _hashed(token))
    return Source.from_db(DEFAULT_DB_ALIAS, names, rows[0]) if rows else None


def _hashed(token: str) -> str:
    # A token is long and random, so it needs no slow hash.
    return hashlib.sha256(token.encode()).hexdigest()
