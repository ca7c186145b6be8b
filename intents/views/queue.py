"""The annotation queue. It shows neither other people's answers nor the model's, which would sway the annotator."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from core import jobs
from core.errors import Refusal
from core.pages import needs, render_page
from intents import queue
from intents.counts import progress_of
from intents.forms import AnswerForm
from intents.models import LabelSet, Turn

KEYS = "1234567890abcdefghijklmnopqrstuvwxyz"  # A set with more labels than keys is searched instead.


@needs("intents.annotate")
def choose_set(request: HttpRequest) -> HttpResponse:
    rows = [(label_set, label_set.labels.count(), progress_of(label_set)) for label_set in LabelSet.objects.all()]
    return render_page(request, "intents/choose_set.html", title="Annotate", rows=rows)


@needs("intents.annotate")
def annotate(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    labels = list(label_set.labels.all())
    has_keys = len(labels) <= len(KEYS)
    return render_page(
        request,
        "intents/annotate.html",
        title=f"Annotate {label_set}",
        label_set=label_set,
        labels=[(label, KEYS[place] if has_keys else "") for place, label in enumerate(labels)],
        has_keys=has_keys,
        is_sample=queue.labels_sample(),
    )


@needs("intents.annotate")
@require_POST
def step(request: HttpRequest, pk: int) -> HttpResponse:
    """Record what the annotator did, and answer with the messages that come next."""
    label_set, rater = get_object_or_404(LabelSet, pk=pk), request.user.get_username()
    try:
        _act(request, label_set, rater)
    except Refusal as refusal:
        return JsonResponse({"error": str(refusal)}, status=400)
    hand: list[dict[str, Any]] = [{"id": m.pk, "text": m.cleaned} for m in queue.deal(label_set, rater)]
    answered, skipped = (queue.count_turns(label_set, rater, s) for s in (Turn.State.ANSWERED, Turn.State.SKIPPED))
    return JsonResponse({"messages": hand, "answered": answered, "skipped": skipped})


def _act(request: HttpRequest, label_set: LabelSet, rater: str) -> None:
    form = AnswerForm(label_set, request.POST)
    match request.POST.get("action"):
        case "start":
            jobs.enqueue("order_queue", label_set.name)
        case "answer":
            queue.answer(label_set, rater, *form.answer())
        case "skip":
            queue.skip(label_set, rater, form.answer()[0])
        case "undo":
            queue.undo(label_set, rater, form.answer()[0])
        case "unskip":
            queue.forget_skips(label_set, rater)
        case _:
            raise Refusal("The action must be start, answer, skip, undo or unskip.")
