"""Values that every process must agree on, and the revisions that tell a process when its caches are stale."""

from typing import Any
from uuid import uuid4

from core.models import State

Snapshot = dict[str, Any]


def snapshot() -> Snapshot:
    return dict(State.objects.values_list("name", "value"))


def get(name: str) -> Any:
    return State.objects.filter(name=name).values_list("value", flat=True).first()


def put(name: str, value: Any) -> None:
    State.objects.bulk_create(
        [State(name=name, value=value)], update_conflicts=True, unique_fields=["name"], update_fields=["value"]
    )


def touch(name: str) -> None:
    """Give `name` a new revision. Call it in the transaction that makes the change."""
    put(name, uuid4().hex)
