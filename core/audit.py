"""The record of who erased, exported or restored what. It holds none of the customers' words or names."""

from core.models import AuditEntry

Action = AuditEntry.Action
COMMAND_LINE = "command line"


def record(action: Action, detail: str, *, by: str) -> None:
    AuditEntry.objects.create(action=action, detail=detail, by=by)
