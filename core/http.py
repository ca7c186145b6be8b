"""Calls to other systems, and Standard Webhooks signatures in both directions."""

import hmac
import json
import secrets
import time
from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from django.utils.crypto import constant_time_compare
from django.utils.http import parse_http_date_safe

from core.errors import Refusal

if TYPE_CHECKING:  # Every command loads this module, and few of them make a call.
    import httpx

TIMEOUT_SECONDS = 15.0
MAX_RETRY_AFTER_SECONDS = 3600.0  # A longer wish is more likely a mistake than a plan.
SIGNATURE_TOLERANCE_SECONDS = 300
SIGNING_PREFIX = "whsec_"
PASSING_STATUSES = (408, 409, 423, 425, 429)  # Beside 5xx, the answers that another try can change.
MEANINGS = {
    401: "did not accept the credentials",
    403: "does not allow this with these credentials",
    404: "does not know that address",
    410: "says that the address is gone",
    429: "asks for fewer calls",
}


class DeliveryError(Refusal):
    """A call failed. It is `permanent` if trying again cannot help; `retry_after` is in seconds."""

    status: int | None = None  # Of the answer, if there was one.

    def __init__(self, message: str, *, permanent: bool = False, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.permanent = permanent
        self.retry_after = retry_after


def request(method: str, url: str, *, accept: Collection[int] = (), **options: Any) -> "httpx.Response":
    """Return a 2xx answer or one whose status is in `accept`. The options are those of httpx."""
    import httpx

    # Errors name the host alone: the rest of an address, and the answer, can hold a secret or a customer's words.
    try:
        host = httpx.URL(url).host
        response = _client().request(method, url, timeout=TIMEOUT_SECONDS, **options)
    except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, UnicodeError):
        raise DeliveryError("The address or a credential has characters that cannot be sent.", permanent=True) from None
    except httpx.TimeoutException:
        raise DeliveryError(f"{host} did not answer in time.") from None
    except httpx.HTTPError:
        raise DeliveryError(f"{host} could not be reached; check the address and its certificate.") from None
    if response.is_success or response.status_code in accept:
        return response
    raise failure(response)


def failure(response: "httpx.Response") -> DeliveryError:
    status = response.status_code
    if 300 <= status < 400:
        meaning = "redirects to another address, which VoC does not follow"
    else:
        meaning = MEANINGS.get(status, "has a problem of its own" if status >= 500 else "refused the request")
    error = DeliveryError(
        f"{response.url.host} {meaning} (HTTP {status}).",
        permanent=status < 500 and status not in PASSING_STATUSES,
        retry_after=_retry_after(response.headers.get("Retry-After", "")),
    )
    error.status = status
    return error


def _retry_after(wish: str) -> float | None:
    if wish.isdecimal():
        seconds = float(wish)
    elif moment := parse_http_date_safe(wish):
        seconds = moment - time.time()
    else:
        return None
    return min(max(seconds, 1), MAX_RETRY_AFTER_SECONDS)


@cache
def _client() -> "httpx.Client":
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx

    # It keeps no cookies, since two accounts can share a host.
    return httpx.Client(headers={"User-Agent": "VoC"}, cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])))


def post_signed(url: str, secret: str, event_id: str, event: Mapping[str, Any]) -> None:
    """Send an event as Standard Webhooks describes. A retry must keep its `event_id`."""
    body = json.dumps(event).encode()
    timestamp = str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": event_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": sign(secret, event_id, timestamp, body),
    }
    request("POST", url, content=body, headers=headers)


def new_signing_secret() -> str:
    return SIGNING_PREFIX + b64encode(secrets.token_bytes(32)).decode()


def signing_key(secret: str) -> bytes:
    try:
        key = b64decode(secret.removeprefix(SIGNING_PREFIX) + "==")  # Some senders leave the padding off.
    except ValueError:
        key = b""
    if not key:
        raise Refusal(f"A signing secret is {SIGNING_PREFIX} followed by base64.")
    return key


def sign(secret: str, event_id: str, timestamp: str, body: bytes) -> str:
    digest = hmac.digest(signing_key(secret), f"{event_id}.{timestamp}.".encode() + body, "sha256")
    return "v1," + b64encode(digest).decode()


def is_signed(secret: str, headers: Mapping[str, str], body: bytes) -> bool:
    event_id, timestamp = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
    if not (secret and event_id and timestamp.isdecimal() and is_recent(float(timestamp))):
        return False
    expected = sign(secret, event_id, timestamp, body)
    # A sender that is changing its key signs with both.
    return any(constant_time_compare(expected, given) for given in headers.get("webhook-signature", "").split())


def is_recent(timestamp: float) -> bool:
    return abs(time.time() - timestamp) <= SIGNATURE_TOLERANCE_SECONDS
