"""Label sets and their labels."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from core.errors import Refusal
from core.pages import needs, render_page
from intents import editing
from intents.counts import label_counts, progress_of
from intents.forms import DefinitionsForm, LabelForm, LabelSetForm
from intents.labels import describe_labels
from intents.models import Label, LabelSet
from intents.retraining import retrain_if_due
from intents.versions import active_version
from intents.views.common import latest_job, render_tab, showing_refusals


@needs("intents.view_labelset")
def hub(request: HttpRequest) -> HttpResponse:
    counts = label_counts()
    cards = [
        {
            "label_set": label_set,
            "counts": counts[label_set.pk],
            "progress": progress_of(label_set),
            "version": active_version(label_set),
            "job": latest_job(label_set),
        }
        for label_set in LabelSet.objects.all()
    ]
    return render_page(request, "intents/hub.html", title="Label sets and models", cards=cards)


@needs("intents.view_labelset")
def labels(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    return render_tab(
        request,
        label_set,
        "labels",
        tab="labels",
        counts=label_counts()[label_set.pk],
        progress=progress_of(label_set),
        retired=Label.with_retired.filter(label_set=label_set, retired=True, merged_into=None),
        job=latest_job(label_set),
    )


@needs("intents.add_labelset")
def create(request: HttpRequest) -> HttpResponse:
    form = LabelSetForm(request.POST or None)
    if _saved(form):
        return redirect("define-labels", form.instance.pk)
    return render_page(request, "core/form.html", title="New label set", form=form, submit="Create")


@needs("intents.change_labelset")
def settings(request: HttpRequest, pk: int) -> HttpResponse:
    form = LabelSetForm(request.POST or None, instance=get_object_or_404(LabelSet, pk=pk))
    if _saved(form):
        messages.success(request, "The settings are saved.")
        return redirect(form.instance)
    return render_tab(request, get_object_or_404(LabelSet, pk=pk), "settings", tab="settings", form=form)


def _saved(form: LabelSetForm) -> bool:
    if form.is_valid():
        try:
            editing.save_label_set(form.instance)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    return form.is_valid()


@needs("intents.delete_labelset")
@require_POST
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    with showing_refusals(request):
        if request.POST.get("name", "").strip() != label_set.name:
            raise Refusal("To delete the set, type its name.")
        editing.delete_label_set(label_set)
        messages.success(request, f"{label_set} is deleted.")
        return redirect("label-sets")
    return redirect("label-set-settings", pk)


@needs("intents.add_label")
def define(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    form = DefinitionsForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            summary = describe_labels(label_set.name, form.descriptions())
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            retrain_if_due(label_set)
            messages.success(request, f"Labels added: {summary['added']}. The set now has {summary['labels']}.")
            return redirect(label_set)
    intro = "Names and descriptions are enough for a first model. A label that exists gets the new description."
    return render_page(
        request, "core/form.html", title=f"Add labels to {label_set}", form=form, intro=intro, submit="Add"
    )


@needs("intents.change_label")
def edit_label(request: HttpRequest, pk: int, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label, label_set=pk, pk=label_id)
    form = LabelForm(request.POST or None, initial={"name": label.name, "description": label.description})
    if form.is_valid():
        try:
            editing.edit_label(label, **form.cleaned_data)
        except Refusal as refusal:
            form.add_error("name", str(refusal))
        else:
            return redirect(label.label_set)
    others = label.label_set.labels.exclude(pk=label.pk)
    return render_tab(request, label.label_set, "label", tab="labels", label=label, form=form, others=others)


@needs("intents.change_label")
@require_POST
def merge(request: HttpRequest, pk: int, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label, label_set=pk, pk=label_id)
    others = {str(other.pk): other for other in label.label_set.labels.all()}
    with showing_refusals(request):
        target = others.get(request.POST.get("target", ""))
        if target is None:
            raise Refusal("Choose the label to merge it into.")
        editing.merge_label(label, target)
        messages.success(request, f"{label} is now part of {target}.")
    return redirect(label.label_set)


@needs("intents.change_label")
@require_POST
def retire(request: HttpRequest, pk: int, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label, label_set=pk, pk=label_id)
    editing.retire_label(label)
    return redirect(label.label_set)


@needs("intents.change_label")
@require_POST
def restore(request: HttpRequest, pk: int, label_id: int) -> HttpResponse:
    label = get_object_or_404(Label.with_retired, label_set=pk, pk=label_id, merged_into=None)
    editing.restore_label(label)
    return redirect(label.label_set)
