"""Put alerts and digests in the outbox, and send them from it. Their words are read only when they leave."""

from datetime import date, datetime
from uuid import uuid4

from django.urls import reverse

from core import outbox
from core.address import public_address
from core.models import OutboxEntry
from insights.alerts.channels import Notice, deliver
from insights.alerts.digest import digest_of, has_news, last_week
from insights.alerts.listing import alert_as_json, all_alerts
from insights.models import Alert, Destination

ALERT = "alert"
DIGEST = "weekly_digest"


def announce(alert: Alert) -> None:
    for destination in Destination.objects.filter(gets_alerts=True):
        _queue(ALERT, destination, alert.pk)


def queue_digests(now: datetime) -> None:
    """The outbox knows a repeated key, so each week's goes once however often this is called."""
    monday = last_week(now)
    if (destinations := Destination.objects.filter(gets_digest=True)) and has_news(monday):
        for destination in destinations:
            _queue(DIGEST, destination, monday.isoformat())


def send_test(destination: Destination) -> None:
    """At once, so that the admin sees how it went."""
    url = public_address() + reverse("alerts")
    notice = Notice("test", "A test from VoC", ["This destination works."], url, {"url": url})
    deliver(notice, destination, f"test-{uuid4().hex}")


def _queue(kind: str, destination: Destination, subject: int | str) -> None:
    payload = {"destination": destination.pk, "subject": subject, "event_id": f"{kind}-{uuid4().hex}"}
    outbox.add(kind, payload, key=f"{destination.pk}:{subject}", destination=destination.outbox_name)


def _send_alert(entry: OutboxEntry) -> None:
    destination = Destination.objects.filter(pk=entry.payload["destination"], gets_alerts=True).first()
    alert = all_alerts().filter(pk=entry.payload["subject"], dismissed_by="").first()
    if destination and alert:
        data = alert_as_json(alert)
        lines = [alert.summary, *(f"• “{example['text']}”" for example in data["examples"])]
        deliver(Notice("alert.raised", str(alert), lines, data["url"], data), destination, entry.payload["event_id"])


def _send_digest(entry: OutboxEntry) -> None:
    if destination := Destination.objects.filter(pk=entry.payload["destination"], gets_digest=True).first():
        deliver(digest_of(date.fromisoformat(entry.payload["subject"])), destination, entry.payload["event_id"])


SENDERS: dict[str, outbox.Sender] = {ALERT: _send_alert, DIGEST: _send_digest}
