"""Secrets that VoC must be able to send on, such as a CRM's token: encrypted at rest, and never shown."""

from base64 import urlsafe_b64encode
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.db import models
from django.db.models.query_utils import DeferredAttribute
from django.utils.crypto import salted_hmac
from unfold.widgets import UnfoldAdminPasswordWidget

from core.errors import Refusal


@dataclass(frozen=True)
class Secret:
    """Stays encrypted until `reveal`, so a row still loads, and can be mended, after the key has changed."""

    sealed: str = field(default="", repr=False)

    @classmethod
    def of(cls, text: str) -> "Secret":
        return cls(_cipher().encrypt(text.encode()).decode() if text else "")

    def reveal(self) -> str:
        try:
            return _cipher().decrypt(self.sealed).decode() if self else ""
        except InvalidToken:
            raise Refusal(
                "A stored secret cannot be read because VoC's secret key has changed; restore the key or enter it anew."
            ) from None

    def __bool__(self) -> bool:
        return bool(self.sealed)

    def __str__(self) -> str:
        return "Stored" if self else ""


def _cipher() -> Fernet:
    key = salted_hmac("core.secrets", "", secret=str(settings.SECRET_KEY), algorithm="sha256").digest()
    return Fernet(urlsafe_b64encode(key))


def _as_secret(value: Secret | str | None) -> Secret:
    return value if isinstance(value, Secret) else Secret.of(value or "")


class SealingAttribute(DeferredAttribute):
    def __set__(self, instance: models.Model, value: Secret | str) -> None:
        instance.__dict__[self.field.attname] = _as_secret(value)


class SecretField(models.Field[Secret | str, Secret]):
    """Takes text and gives a `Secret`. Left empty in a form it keeps its value, so declare it with `blank=True`."""

    descriptor_class = SealingAttribute

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str, *_: Any) -> Secret:
        return Secret(value)

    def get_prep_value(self, value: Any) -> str:
        return _as_secret(value).sealed

    def save_form_data(self, instance: models.Model, data: str) -> None:
        if data:
            setattr(instance, self.name, data)

    def formfield(self, *arguments: Any, **options: Any) -> Any:
        options["widget"] = UnfoldAdminPasswordWidget({"autocomplete": "new-password"})
        return super().formfield(*arguments, **options)
