"""Who may call the API: a source with its token, or a person who is logged in."""

from typing import Any

from django.contrib.auth.models import AnonymousUser
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from feedback.models import Source
from feedback.sources import source_of


class SourceTokenAuthentication(BaseAuthentication):
    """Sets `request.auth` to the source."""

    def authenticate(self, request: Request) -> tuple[AnonymousUser, Source] | None:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if source := source_of(token.strip()):
            return AnonymousUser(), source
        raise AuthenticationFailed("This token is unknown or has been replaced.")

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SourceTokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = SourceTokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class SourceOrReader(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        return isinstance(request.auth, Source) or request.user.has_perm("feedback.view_message")


def token_source(request: Request) -> Source | None:
    """The only source that the caller may see, unless it is a person."""
    return request.auth if isinstance(request.auth, Source) else None
