"""An upload's pages: choose the file, check the preview, sort its old labels, and read the report."""

from dataclasses import replace
from itertools import islice
from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import path
from django.views.decorators.http import require_POST

from core import bulk, jobs
from core.errors import Refusal
from core.models import Job
from core.pages import needs, render_page
from core.spreadsheets import csv_parts
from feedback import importing, uploads
from feedback.channels import fold_channel
from feedback.cleaning import mask_cards
from feedback.files import Columns, Table, guess_columns, looks_personal
from feedback.files.columns import guess_around
from feedback.files.dates import UnclearDates
from feedback.import_forms import MAX_MAPPED_LABELS, PARTS, LabelsForm, PlanForm, UploadForm, label_set_model
from feedback.incoming import Incoming
from feedback.models import Import, Source
from feedback.plans import Plan

Status = Import.Status
PREVIEW_ROWS = 6
PROBLEMS_PER_PAGE = 50


@needs("feedback.add_import")
def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        file = form.cleaned_data["file"]
        try:
            plan = Plan(_first_guess(Table(file.file)))
        except Refusal as refusal:
            form.add_error("file", str(refusal))
        else:
            run = uploads.save_upload(file.name, file)
            _save_plan(run, plan)
            return redirect(run)
    return render_page(request, "feedback/upload.html", title="Import feedback", form=form)


def _first_guess(table: Table) -> Columns:
    try:
        return guess_columns(table)
    except Refusal:  # No column is plainly the text, so the preview asks.
        return guess_around(table, None)


@needs("feedback.view_import")
def detail(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Import, pk=pk)
    if _is_draft(run):
        return preview(request, run)
    job = _latest_job("undo_import" if run.status in (Status.UNDOING, Status.UNDONE) else "import", run.pk)
    is_busy = jobs.open_jobs().filter(kind__in=["import", "undo_import"], target=run.pk).exists()
    is_stopped = not is_busy and run.status in (Status.IMPORTING, Status.UNDOING)
    return render_page(
        request,
        "feedback/report.html",
        title=run.name,
        run=run,
        job=job if is_busy or is_stopped else None,
        is_busy=is_busy,
        is_stopped=is_stopped,
        can_resume=is_stopped and run.status == Status.IMPORTING and run.parts.exists(),
        learning=jobs.open_jobs().filter(kind__in=["train", "cluster"]).order_by("pk").first(),
        problems=Paginator(run.problems.order_by("pk"), PROBLEMS_PER_PAGE).get_page(request.GET.get("page")),
    )


@needs("feedback.add_import")
def preview(request: HttpRequest, run: Import) -> HttpResponse:
    plan = Plan.from_json(run.plan)
    with uploads.uploaded_table(run) as table:
        form = PlanForm(table, plan, request.POST if request.method == "POST" else None)
        if form.is_bound:
            form.full_clean()
            plan = form.plan()
        shown = _first_rows(table, plan)
        if form.is_valid() and "rows" in shown and "refresh" not in request.POST:
            _save_plan(run, plan)
            return redirect("admin:feedback_import_labels", run.pk) if plan.label_set else _begin(run)
        others = _other_columns(table, plan.columns)
    form.fields["source"].widget.attrs["placeholder"] = importing.default_source_name(run.name)
    return render_page(
        request,
        "feedback/preview.html",
        title=run.name,
        run=run,
        job=None if form.is_bound else _latest_job("import", run.pk),
        form=form,
        plan=plan,
        part_fields=[form[part] for part in PARTS if part not in ("labels", "rater")],
        others=others,
        sources=Source.objects.filter(is_sample=False).order_by("name"),
        label_sets=label_set_model()._default_manager.all(),
        **shown,
    )


def _first_rows(table: Table, plan: Plan) -> dict[str, Any]:
    """The first messages as they would be stored, or what keeps the file from being read."""
    if not plan.columns.text and not plan.columns.rating:
        return {}
    try:
        usable = ((number, item) for number, item in plan.read(table) if isinstance(item, Incoming))
        return {"rows": [(number, _as_shown(item)) for number, item in islice(usable, PREVIEW_ROWS)]}
    except UnclearDates as unclear:
        return {"unclear_dates": unclear.cause}
    except Refusal as refusal:
        return {"refusal": str(refusal)}


def _as_shown(item: Incoming) -> Incoming:
    return replace(
        item, subject=mask_cards(item.subject), text=mask_cards(item.text), channel=fold_channel(item.channel)
    )


def _other_columns(table: Table, columns: Columns) -> list[dict[str, Any]]:
    used = {getattr(columns, part) for part in PARTS}
    return [
        {
            "name": column,
            "kept": column in columns.kept,
            "personal": looks_personal(table, column),
            "example": mask_cards(next(iter(table.sample[column]), "")),
        }
        for column in table.columns
        if column not in used
    ]


@needs("feedback.add_import")
def labels(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Import, pk=pk)
    if not _is_draft(run) or not (plan := Plan.from_json(run.plan)).label_set:
        return redirect(run)
    try:
        with uploads.uploaded_table(run) as table:
            counts = importing.survey(replace(plan, label_names=None).read(table)).labels
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(run)
    form = LabelsForm(plan, counts, request.POST if request.method == "POST" else None)
    if form.is_valid():
        _save_plan(run, form.plan())
        return _begin(run)
    label_sets = label_set_model()._default_manager.filter(name__iexact=plan.label_set, labels__isnull=False)
    return render_page(
        request,
        "feedback/labels.html",
        title=f"Old labels in {run.name}",
        run=run,
        plan=plan,
        form=form,
        limit=MAX_MAPPED_LABELS,
        known=label_sets.values_list("labels__name", flat=True),
    )


@needs("feedback.add_import")
@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Import, pk=pk)
    return _begin(run) if run.status == Status.IMPORTING and not jobs.is_open("import", pk) else redirect(run)


@needs("feedback.delete_import")
@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Import, pk=pk)
    if run.status != Status.DRAFT or jobs.is_open("import", pk):
        return redirect(run)
    run.delete()
    messages.success(request, f"{run} is discarded, and its file deleted.")
    return redirect("admin:feedback_import_changelist")


@needs("feedback.delete_import")
def undo(request: HttpRequest, pk: int) -> HttpResponse:
    run = get_object_or_404(Import, pk=pk)
    if run.status in (Status.DRAFT, Status.UNDONE) or jobs.is_open("import", pk):
        return redirect(run)
    if request.method != "POST":
        return render_page(request, "feedback/undo.html", title=f"Undo {run}", run=run, count=run.messages.count())
    with transaction.atomic():
        Import.objects.filter(pk=pk).update(status=Status.UNDOING)
        run.parts.all().delete()
        jobs.enqueue("undo_import", pk)
    return redirect(run)


@needs("feedback.view_import")
def report(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    problems = get_object_or_404(Import, pk=pk).problems.all()
    rows = (
        (number, "skipped" if skipped else "stored without the cell", reason)
        for page in bulk.pages(problems, "number", "skipped", "reason")
        for _, number, skipped, reason in page
    )
    headers = {"Content-Disposition": f'attachment; filename="import-{pk}-report.csv"'}
    return StreamingHttpResponse(
        csv_parts(["row", "outcome", "reason"], rows), content_type="text/csv", headers=headers
    )


def _is_draft(run: Import) -> bool:
    """Without a plan, the file is still on its way into the database."""
    return run.status == Status.DRAFT and bool(run.plan) and not jobs.is_open("import", run.pk)


def _save_plan(run: Import, plan: Plan) -> None:
    Import.objects.filter(pk=run.pk, status=Status.DRAFT).update(plan=plan.as_json())


def _begin(run: Import) -> HttpResponse:
    jobs.enqueue("import", run.pk)
    return redirect(run)


def _latest_job(kind: str, target: int) -> Job | None:
    return Job.objects.filter(kind=kind, target=target).order_by("pk").last()


urlpatterns = [
    path("add/", upload, name="feedback_import_add"),
    path("<int:pk>/", detail, name="feedback_import_change"),
    path("<int:pk>/labels/", labels, name="feedback_import_labels"),
    path("<int:pk>/resume/", resume, name="feedback_import_resume"),
    path("<int:pk>/discard/", discard, name="feedback_import_discard"),
    path("<int:pk>/undo/", undo, name="feedback_import_undo"),
    path("<int:pk>/report.csv", report, name="feedback_import_report"),
]
