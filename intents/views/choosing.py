"""Choosing a set's kind of model, and comparing the kinds."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from core import jobs
from core.models import Job
from core.pages import needs
from core.roles import is_admin
from intents import report
from intents.model_forms import ADMIN_OPTIONS, QUICK_MODELS, ChoiceForm, ComparisonForm
from intents.models import LabelSet
from intents.views.common import latest_job, render_tab
from learn.models.choice import KINDS


@needs("intents.add_trainedmodel")
def choose(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    offered = {name: value for name, value in request.GET.items() if name not in ADMIN_OPTIONS or is_admin(request)}
    form = ChoiceForm.for_request(request, offered or label_set.choice.as_json())
    if form.is_valid():
        jobs.enqueue("train", label_set.name, **form.job_options())
        return redirect("model", pk)
    return render_tab(request, label_set, "choose_model", tab="model", form=form, kinds=KINDS)


@needs("intents.add_trainedmodel")
def compare(request: HttpRequest, pk: int) -> HttpResponse:
    label_set = get_object_or_404(LabelSet, pk=pk)
    done = Job.objects.filter(kind="compare", target=label_set.name, status=Job.Status.DONE).order_by("pk").last()
    form = ComparisonForm.for_request(request, done.options if done else {"models": QUICK_MODELS})
    if form.is_valid():
        jobs.enqueue("compare", label_set.name, **form.job_options())
        return redirect("compare", pk)
    return render_tab(
        request,
        label_set,
        "compare",
        tab="compare",
        form=form,
        kinds=KINDS,
        job=latest_job(label_set, ["compare"]),
        done=done,
        rows=report.comparison(done.summary) if done else [],
    )
