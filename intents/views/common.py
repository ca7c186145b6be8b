"""What the pages of a label set share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse

from core.errors import Refusal
from core.models import Job
from core.pages import render_page
from intents.editing import MODEL_JOBS
from intents.models import LabelSet

PAGE_SIZE = 25


def render_tab(request: HttpRequest, label_set: LabelSet, template: str, *, tab: str, **context: Any) -> HttpResponse:
    return render_page(
        request, f"intents/{template}.html", title=label_set.name, label_set=label_set, tab=tab, **context
    )


def latest_job(label_set: LabelSet, kinds: Sequence[str] = MODEL_JOBS) -> Job | None:
    """The one that is under way, or else the last one."""
    own = Job.objects.filter(kind__in=kinds, target=label_set.name).order_by("pk")
    return own.filter(finished_at=None).first() or own.last()


def page_of(request: HttpRequest, items: Any) -> Page[Any]:
    return Paginator(items, PAGE_SIZE).get_page(request.GET.get("page"))


@contextmanager
def showing_refusals(request: HttpRequest) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))
