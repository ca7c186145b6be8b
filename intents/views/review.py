"""Disagreements, probable mistakes and agreement."""

from collections.abc import Iterable
from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect

from core.errors import Refusal
from core.pages import needs
from feedback.models import Message
from intents import review
from intents.agreement import agreement_in
from intents.annotations import give_answer
from intents.forms import AnswerForm
from intents.models import Annotation, Label, LabelSet
from intents.views.common import page_of, render_tab, showing_refusals


@needs("intents.change_annotation")
def disputes(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    if request.method == "POST":
        return _decide(request, label_set)
    found = review.disputes(label_set)
    page, labels = page_of(request, found), label_set.labels.in_bulk()
    messages = Message.objects.defer("text").in_bulk([dispute.message_id for dispute in page])
    rows = [
        {
            "message": messages[dispute.message_id],
            "verdict": None if dispute.verdict is None else _named(dispute.verdict, labels),
            "answers": [(_named(answer, labels), raters) for answer, raters in dispute.raters.items()],
        }
        for dispute in page
        if dispute.message_id in messages
    ]
    ties = sum(dispute.verdict is None for dispute in found)
    return render_tab(request, label_set, "disputes", tab="review", page=page, rows=rows, ties=ties, labels=labels)


@needs("intents.change_annotation")
def mistakes(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    if request.method == "POST":
        return _decide(request, label_set)
    page, labels = page_of(request, review.suspects(label_set)), label_set.labels.in_bulk()
    messages = Message.objects.defer("text").in_bulk([suspect.message_id for suspect in page])
    rows = [
        {
            "message": messages[suspect.message_id],
            "given": _named(suspect.given, labels),
            "suggested": _named(suspect.suggested, labels),
            "score": suspect.score,
        }
        for suspect in page
        if suspect.message_id in messages
    ]
    return render_tab(request, label_set, "mistakes", tab="mistakes", page=page, rows=rows, labels=labels)


def _decide(request: HttpRequest, label_set: LabelSet) -> HttpResponse:
    with showing_refusals(request):
        message_id, label_ids = AnswerForm(label_set, request.POST).answer()
        if not Message.objects.filter(pk=message_id).exists():
            raise Refusal("That message has been deleted.")
        rater = request.user.get_username()
        give_answer(message_id, label_set, label_ids, rater=rater, origin=Annotation.Origin.CORRECTION)
    return redirect(request.get_full_path())


def _named(label_ids: Iterable[int], labels: dict[int, Label]) -> list[Label]:
    return [labels[pk] for pk in label_ids if pk in labels]


@needs("intents.view_annotation")
def agreement(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    with showing_refusals(request):
        figures = agreement_in(label_set)
        pairs = sorted(figures.pairs, key=lambda pair: -pair.items)
        return render_tab(
            request, label_set, "agreement", tab="agreement", figures=figures, page=page_of(request, pairs)
        )
    return redirect(label_set)


@needs("intents.view_annotation")
def agreement_json(request: HttpRequest, pk: int) -> HttpResponse:
    try:
        return JsonResponse(asdict(agreement_in(get_object_or_404(LabelSet, pk=pk))))
    except Refusal as refusal:
        return JsonResponse({"error": str(refusal)}, status=400)
