"""A set's model: how good it is, and its versions."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core import jobs
from core.pages import needs
from intents import report, versions
from intents.models import LabelSet, TrainedModel
from intents.views.common import latest_job, page_of, render_tab, showing_refusals

SHOWN_VERSIONS = 12


@needs("intents.view_trainedmodel")
def model(request: HttpRequest, pk: int, number: int | None = None) -> HttpResponse:
    """The active version, or the numbered one."""
    label_set = get_object_or_404(LabelSet, pk=pk)
    version = versions.active_version(label_set) if number is None else _version(pk, number)
    history = label_set.versions.defer("weights").order_by("-active", "-version")[:SHOWN_VERSIONS]
    return render_tab(
        request,
        label_set,
        "model",
        tab="model",
        version=version,
        job=latest_job(label_set),
        history=[(each, versions.obstacle_to(each)) for each in sorted(history, key=lambda each: -each.version)],
        kept_versions=versions.KEPT_VERSIONS,
        label_figures=version and report.label_figures(version),
        matrix=version and report.confusion_matrix(version),
        curve=version and report.learning_curve(version),
        chart=version and report.epoch_chart((version.evaluation or {}).get("epochs", [])),
    )


@needs("intents.view_annotation")
def held_out(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    """The messages behind a cell, row or column of the confusion matrix."""
    version = _version(pk, number)
    names = report.column_names(version)
    columns = {report.in_query(column): column for column in names}
    asked = {side: request.GET[side] for side in ("given", "predicted") if side in request.GET}
    if not columns.keys() >= set(asked.values()):
        messages.error(request, "This version has no such label.")
        return redirect(version)
    chosen = {side: columns[text] for side, text in asked.items()}
    page = page_of(request, version.held_out.filter(**chosen).select_related("message").order_by("-message"))
    return render_tab(
        request,
        version.label_set,
        "held_out",
        tab="model",
        version=version,
        chosen={side: names[column] for side, column in chosen.items()},
        page=page,
        rows=[(entry.message, names[entry.given], names[entry.predicted]) for entry in page],
    )


@needs("intents.add_trainedmodel")
@require_POST
def train(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    jobs.enqueue("train", label_set.name)
    return redirect("model", pk)


@needs("intents.change_trainedmodel")
@require_POST
def pin(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    with showing_refusals(request):
        versions.pin(_version(pk, number))
    return redirect("model", pk)


@needs("intents.change_trainedmodel")
@require_POST
def unpin(request: HttpRequest, pk: int) -> HttpResponse:
    versions.unpin(get_object_or_404(LabelSet, pk=pk))
    return redirect("model", pk)


def _version(label_set_id: int, number: int) -> TrainedModel:
    return get_object_or_404(TrainedModel.objects.defer("weights"), label_set=label_set_id, version=number)
