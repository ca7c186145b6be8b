"""The three ways in which a notice leaves VoC. In each, customers' words stay words."""

import re
import smtplib
from collections.abc import Mapping
from typing import NamedTuple

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils import timezone

from core import http
from core.http import DeliveryError
from insights.models import Destination

# Slack, Mattermost, Discord and their like each have their own markup and escapes. Look-alikes are inert in them all.
INERT_IN_CHAT = str.maketrans("<>@&[]*~`|_", "‹›＠＆()∗˜'¦＿")
MAKES_A_LINK = re.compile(r"(?<=\w)\.(?=[^\W\d]{2})|:(?=//)")
NO_EMAIL = "VoC has no mail server; set VOC_EMAIL_URL and start it again."


class Notice(NamedTuple):
    event: str
    title: str
    lines: list[str]
    url: str
    data: Mapping[str, object]


def deliver(notice: Notice, destination: Destination, event_id: str) -> None:
    """Raises `DeliveryError`. A retry keeps its `event_id`, by which a receiver can tell it from news."""
    if destination.kind == Destination.Kind.EMAIL:
        _send_email(notice, destination.addresses)
    elif destination.kind == Destination.Kind.CHAT:
        lines = [f"*{_inert(notice.title)}*", *map(_inert, notice.lines), notice.url]
        http.request("POST", destination.url.reveal(), json={"text": "\n".join(lines), "unfurl_links": False})
    else:
        event = {"type": notice.event, "timestamp": timezone.now().isoformat(), "data": notice.data}
        http.post_signed(destination.url.reveal(), destination.signing_secret.reveal(), event_id, event)


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _inert(text: str) -> str:
    return MAKES_A_LINK.sub(r"(\g<0>)", _one_line(text)).translate(INERT_IN_CHAT)


def _send_email(notice: Notice, addresses: list[str]) -> None:
    if not settings.EMAIL_CONFIGURED:
        raise DeliveryError(NO_EMAIL, permanent=True)
    mail = EmailMessage(
        # A mail program would decode "=?...?=" in a header into any text at all.
        subject=f"[VoC] {_one_line(notice.title)}".replace("=?", "= ?"),
        body="\n".join([*map(_one_line, notice.lines), "", notice.url]),
        to=addresses,
        headers={"Auto-Submitted": "auto-generated"},  # So that no out-of-office reply comes back.
    )
    try:
        mail.send()
    except smtplib.SMTPRecipientsRefused as error:
        permanent = all(code >= 500 for code, _ in error.recipients.values())
        raise DeliveryError("The mail server refused every recipient.", permanent=permanent) from None
    except smtplib.SMTPResponseException as error:
        code = error.smtp_code
        raise DeliveryError(f"The mail server refused it (SMTP {code}).", permanent=code >= 500) from None
    except OSError:
        raise DeliveryError("The mail server could not be reached; check VOC_EMAIL_URL.") from None
