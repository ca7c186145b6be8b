from typing import Any

from django.db import OperationalError
from rest_framework import status
from rest_framework.response import Response
from rest_framework.views import exception_handler

from core.errors import Refusal, is_disk_full

RETRY_SECONDS = 30  # Zendesk tries again only if asked to wait less than a minute.


def handle_error(error: Exception, context: Any) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=status.HTTP_400_BAD_REQUEST)
    if isinstance(error, OperationalError):
        cause = "The disk is full" if is_disk_full(error) else "The database is unavailable"
        detail = {"detail": f"{cause}, so nothing was stored. Try again."}
        return Response(detail, status.HTTP_503_SERVICE_UNAVAILABLE, headers={"Retry-After": str(RETRY_SECONDS)})
    return exception_handler(error, context)
