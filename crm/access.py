"""What every process must agree on before it calls a CRM: the access token, and the share of the rate limit."""

import time
from collections.abc import Callable

from django.db.models import F, Value
from django.db.models.functions import Greatest

from core.http import TIMEOUT_SECONDS, DeliveryError
from core.secrets import Secret
from crm.models import Connection

# How many seconds' worth of calls may be made ahead of time. History stops first, which leaves room for live tickets.
LIVE_CREDIT = 30
BACKGROUND_CREDIT = 10


def renew_token(connection: Connection, fetch: Callable[[], str]) -> None:
    """Replace the access token, once however many workers find that it has expired."""
    stale = connection.access_token
    row = Connection.objects.filter(pk=connection.pk)
    unlocked = row.filter(access_token=stale, renewing_until__lt=time.time())
    if unlocked.update(renewing_until=time.time() + 2 * TIMEOUT_SECONDS):
        try:
            row.update(access_token=Secret.of(fetch()))
        finally:
            row.update(renewing_until=0)
    connection.refresh_from_db(fields=["access_token"])
    if connection.access_token == stale:
        raise DeliveryError("Another worker is renewing the access token.", retry_after=2)


def check_share(connection: Connection, *, background: bool) -> None:
    """Asked before a piece of work and not before each call, so that none is left half done."""
    wait = connection.paid_off_at - time.time() - (BACKGROUND_CREDIT if background else LIVE_CREDIT)
    if wait > 0:
        raise DeliveryError(f"Waiting, to keep to {connection.calls_per_minute} calls a minute.", retry_after=wait)


def count_calls(connection: Connection, calls: int) -> None:
    if calls:
        cost = calls * 60 / connection.calls_per_minute
        Connection.objects.filter(pk=connection.pk).update(
            paid_off_at=Greatest(F("paid_off_at"), Value(time.time())) + cost
        )
