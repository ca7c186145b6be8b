"""The OpenAPI description of what is not a serializer: results, and the filters of a list."""

from django import forms
from drf_spectacular.plumbing import resolve_type_hint
from drf_spectacular.utils import OpenApiParameter

from assist.results import Result

Schema = dict[str, object]

RESULT: Schema = resolve_type_hint(Result)  # type: ignore[no-untyped-call]
RECEIPT: Schema = {"type": "object", "properties": {"id": {"type": "integer", "nullable": True}}, "required": ["id"]}
PAGE: Schema = {
    "type": "object",
    "properties": {"next": {"type": "string", "nullable": True}, "results": {"type": "array", "items": RESULT}},
    "required": ["next", "results"],
}


def one_or_list(schema: Schema) -> Schema:
    return {"oneOf": [schema, {"type": "array", "items": schema}]}


def parameters_of(form: type[forms.Form]) -> list[OpenApiParameter]:
    return [
        OpenApiParameter(
            name,
            int if isinstance(field, forms.IntegerField) else str,
            description=str(field.help_text),
            enum=[value for value, _ in getattr(field, "choices", []) if value] or None,
        )
        for name, field in form.base_fields.items()
    ]
