"""The interface of a CRM. Each module in `crm.vendors` implements it, and all else is shared."""

import hashlib
import hmac
import json
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Collection
from datetime import datetime
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare

from core import http
from core.http import DeliveryError
from crm import access
from crm.models import Connection
from crm.tickets import Change, Event, Note, Page, RemoteTicket, Viewer, checked_id

if TYPE_CHECKING:
    from httpx import Response

PAGE_SIZE = 100
MAX_THREAD_PAGES = 5  # Of a longer thread, the start is enough.
THROTTLED_SECONDS = 15  # When a CRM asks for fewer calls without saying for how long.
FAILURES = range(300, 600)
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)  # What a body of another shape raises.


class Setting(NamedTuple):
    label: str
    help_text: str = ""
    needed: bool = True  # To call the CRM. It can still be entered later.
    initial: str = ""


class Vendor(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    settings: ClassVar[dict[str, Setting]]  # By field of `Connection`.
    groups: ClassVar[str]  # What can be left out, in the vendor's words.
    webhook_steps: ClassVar[str]
    sidebar_steps: ClassVar[str]
    calls_per_minute: ClassVar[int]  # At most half of what its smallest plan allows.
    rating_scale: ClassVar[tuple[float | None, float | None]] = (None, None)
    lists_deletions: ClassVar[bool]  # Whether `changes` names deleted tickets too.
    frames_sidebar: ClassVar[bool]  # Whether the CRM shows our answer in a frame, or an app of ours reads it as JSON.
    token_path: ClassVar[str] = ""  # Where OAuth client credentials buy a token. Without it, the API token is sent.

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.calls = 0

    # The CRM calls us. These make no call themselves, and may raise any of MALFORMED.

    @abstractmethod
    def is_authentic(self, request: HttpRequest) -> bool: ...

    @abstractmethod
    def events(self, request: HttpRequest) -> list[Event]: ...

    def acknowledgement(self) -> HttpResponse:
        return HttpResponse()

    @abstractmethod
    def viewer(self, request: HttpRequest) -> Viewer | None:
        """Who opens the sidebar on which ticket, or None if the request is not the CRM's."""

    def webhook_url(self) -> str:
        return self.connection.public_url("crm-events")

    def sidebar_values(self) -> dict[str, str]:
        """What an admin copies into the CRM to set up the sidebar."""
        return {}

    # We call the CRM. These raise DeliveryError.

    @abstractmethod
    def check(self) -> None:
        """Fail unless the account answers and lets us read its tickets."""

    @abstractmethod
    def changes(self, since: datetime, cursor: str) -> Page: ...

    def ticket_id(self, about: str) -> str | None:
        return about

    @abstractmethod
    def read(self, ticket_id: str) -> RemoteTicket | None:
        """None means that it has been deleted."""

    def private_notes(self, ticket: RemoteTicket) -> list[str]:
        return ticket.private_notes

    @abstractmethod
    def change(self, ticket: RemoteTicket, change: Change) -> None:
        """The ticket was read a moment ago. Where the CRM can, it must refuse if the ticket has changed since."""

    @abstractmethod
    def add_note(self, ticket: RemoteTicket, note: Note) -> None: ...

    # For the modules to build on.

    @property
    def takes_tags(self) -> bool:
        return True

    def is_in(self, ticket: RemoteTicket, groups: list[str]) -> bool:
        return ticket.group in groups

    def missing_settings(self) -> list[str]:
        return [s.label for name, s in self.settings.items() if s.needed and not getattr(self.connection, name)]

    def require_settings(self) -> None:
        if missing := self.missing_settings():
            raise DeliveryError(f"The settings still lack: {', '.join(missing)}.")

    def call(self, method: str, path: str, *, optional: bool = False, **options: Any) -> Any:
        """The answer's JSON. It is None if there is none, or if an `optional` thing is not found."""
        if self.token_path and not self.connection.access_token:
            access.renew_token(self.connection, self._new_token)
        response = self._send(method, path, **options)
        if self.token_path and response.status_code == 401:
            access.renew_token(self.connection, self._new_token)
            response = self._send(method, path, **options)
        if optional and response.status_code == 404:
            return None
        if not response.is_success:
            raise self.failure(response)
        return self._json(response) if response.content else None

    def authorization(self, token: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {token}"}

    def token_request(self) -> dict[str, str]:
        return {
            "grant_type": "client_credentials",
            "client_id": self.connection.client_id,
            "client_secret": self.connection.client_secret.reveal(),
        }

    def failure(self, response: "Response") -> DeliveryError:
        error = http.failure(response)
        if response.status_code == 401:
            error.permanent = False  # The work is still wanted once an admin has mended the credentials.
        if response.status_code == 429:
            error.retry_after = error.retry_after or THROTTLED_SECONDS
        return error

    def has_key(self, purpose: str, given: str) -> bool:
        return constant_time_compare(given, self.connection.key(purpose))

    def _send(self, method: str, path: str, *, headers: dict[str, str] | None = None, **options: Any) -> "Response":
        token = self.connection.access_token if self.token_path else self.connection.api_token
        headers = {"Accept": "application/json", **self.authorization(token.reveal()), **(headers or {})}
        return self._request(method, path, FAILURES, headers=headers, **options)

    def _new_token(self) -> str:
        response = self._request("POST", self.token_path, (400, 401, 403), data=self.token_request())
        if not response.is_success:
            raise DeliveryError(f"{self.title} gave no access token; check the client's id, secret and permissions.")
        return str(self._json(response)["access_token"])

    def _request(self, method: str, path: str, accept: Collection[int], **options: Any) -> "Response":
        self.calls += 1
        return http.request(method, self.connection.address + path, accept=accept, **options)

    def _json(self, response: "Response") -> Any:
        try:
            return response.json()
        except ValueError:
            raise DeliveryError(f"{response.url.host} does not answer as {self.title}; check the address.") from None


def is_hmac(given: str, secret: str, signed: bytes, *, as_hex: bool = False) -> bool:
    """Whether `given` is the HMAC-SHA256 of these bytes. Nothing is, while there is no secret."""
    digest = hmac.digest(secret.encode(), signed, "sha256")
    return bool(secret) and constant_time_compare(given, digest.hex() if as_hex else b64encode(digest))


def event_about(ticket_id: object, *identity: object) -> Event:
    key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return Event(key, checked_id(ticket_id))
