"""Request bodies: JSON within the limits, holding one object or a list of them."""

import json
from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework import status
from rest_framework.exceptions import APIException, ParseError
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.serializers import Serializer, ValidationError

MAX_ITEMS = 1000


class TooLarge(APIException):
    status_code = status.HTTP_413_REQUEST_ENTITY_TOO_LARGE
    default_detail = "A request can hold 10 MB at most; send the messages in smaller lists."


class BadItem(APIException):
    """Names the item by its position in the list, counting from 0."""

    status_code = status.HTTP_400_BAD_REQUEST

    def __init__(self, position: int, errors: Mapping[Any, Any]) -> None:
        causes = " ".join(f"{field}: {_sentences(problem)}" for field, problem in errors.items())
        detail = f"The item at position {position} is invalid, so nothing was stored. {causes}"
        self.detail: Any = {"detail": detail, "position": position, "errors": errors}


def _sentences(problem: Any) -> str:
    if isinstance(problem, str):
        return problem
    return " ".join(map(_sentences, problem.values() if isinstance(problem, dict) else problem))


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        if int(parser_context["request"].META["CONTENT_LENGTH"]) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise TooLarge
        try:
            return json.loads(stream.read())
        except RecursionError as error:
            raise ParseError("The body is nested too deeply.") from error
        except ValueError as error:
            raise ParseError(f"The body is not JSON: {error}.") from error


def validated_items(request: Request, serializer: Serializer[Any]) -> list[dict[str, Any]]:
    items = request.data if is_list(request) else [request.data]
    if len(items) > MAX_ITEMS:
        raise ParseError(f"A list can hold {MAX_ITEMS:,} items at most, and this one has {len(items):,}.")
    validated = []
    for position, item in enumerate(items):
        if not isinstance(item, dict):
            raise BadItem(position, {"item": ['Send an object, such as {"text": "Where is my order?"}.']})
        try:
            validated.append(serializer.run_validation(item))
        except ValidationError as error:
            assert isinstance(error.detail, dict)
            raise BadItem(position, error.detail) from error
    return validated


def is_list(request: Request) -> bool:
    return isinstance(request.data, list)
