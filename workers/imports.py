"""A file of feedback from its rows to their results, the way back, and exclusion rules on stored messages."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from assist.intake import record_feedback
from assist.models import ArticleLink
from assist.suggestions import are_stale, refresh_suggestions
from core import bulk, jobs, progress, state
from core.errors import Refusal
from core.jobs import Summary, Work
from feedback import erasure, exclusions, importing, uploads
from feedback.files import Columns, DateOrder, Table
from feedback.importing import Survey
from feedback.incoming import Incoming
from feedback.intake import Receipt, ids_with_keys, key_of
from feedback.models import Addition, Import, Message, Source
from feedback.plans import Plan
from intents.labels import ensure_label_set, ensure_labels, successors
from intents.material import syllabus_of
from intents.models import Annotation, Label, LabelSet, Tag
from intents.predictions import MODELS
from intents.tags import retag
from topics.models import Membership
from topics.placement import SUBTOPICS, follow_topics
from workers import pipeline

Kind = Addition.Kind
ANNOTATION_FIELDS = ("label_set_id", "label_id", "rater", "origin")


def import_feedback(
    run: Import,
    table: Table,
    columns: Columns,
    *,
    source: str | None = None,
    date_order: DateOrder | None = None,
    label_set: str | None = None,
) -> Summary:
    """Store and process the rows in this process. It trains no classifier."""
    if label_set and not columns.labels:
        raise Refusal(f'Labels need a "label" or "labels" column; the file has {", ".join(table.columns)}.')
    _start(run, table, Plan(columns, source=source, date_order=date_order, label_set=label_set))
    return jobs.run_now("import", lambda _: _finish(run, table), run.pk)


def import_upload(run_id: str) -> Summary:
    """Import an uploaded file, or the rest of it, and leave the user with labels and sub-topics to look at."""
    run = _find(run_id, Import.Status.DRAFT, Import.Status.IMPORTING)
    with uploads.uploaded_table(run) as table:
        plan = Plan.from_json(run.plan)
        if run.status == Import.Status.DRAFT:
            _start(run, table, plan)
        summary = _finish(run, table)
    _learn_again(LabelSet.objects.filter(name__iexact=plan.label_set or ""))
    return summary


def _find(run_id: str, *statuses: Import.Status) -> Import:
    if run := Import.objects.filter(pk=int(run_id), status__in=statuses).first():
        return run
    raise Refusal("That import has been finished, undone or discarded.")


def _start(run: Import, table: Table, plan: Plan) -> None:
    found = importing.survey(plan.read(table))
    with transaction.atomic():
        if plan.label_set:
            label_set = _label_set_for(plan.label_set, plan, found)
            earlier = set(Label.with_retired.filter(label_set=label_set).values_list("pk", flat=True))
            run.new_label_ids = sorted(
                {label.pk for label in ensure_labels(label_set, found.labels).values()} - earlier
            )
        importing.start(run, plan, found)


def _label_set_for(name: str, plan: Plan, found: Survey) -> LabelSet:
    label_set = ensure_label_set(name, multi_label=bool(plan.columns.label_separator))
    if found.row_with_several_labels and not label_set.multi_label:
        if label_set.annotations.exists():
            row = found.row_with_several_labels
            raise Refusal(f"Row {row} has several labels, but {label_set} allows one for each message.")
        # The set has only been defined so far, and this is the first word on its kind.
        label_set.multi_label = True
        label_set.save(update_fields=["multi_label"])
    return label_set


def _finish(run: Import, table: Table) -> Summary:
    assert run.source is not None
    plan = Plan.from_json(run.plan)
    label_set = ensure_label_set(plan.label_set) if plan.label_set else None
    importing.store_rows(run, plan.read(table), partial(_record, run, label_set))
    pipeline.finish(run.source.messages.all())
    if are_stale():
        jobs.run_now("suggest", refresh_suggestions)
    with transaction.atomic():
        Import.objects.filter(pk=run.pk, status=Import.Status.IMPORTING).update(status=Import.Status.DONE)
        run.parts.all().delete()
    summary = {"source": run.source.name, "stored": run.stored, "duplicates": run.duplicates, "rejected": run.rejected}
    return summary | {"left_out": run.left_out} if run.left_out else summary


def _record(run: Import, label_set: LabelSet | None, items: Sequence[Incoming]) -> list[Receipt]:
    """Store the items, and note what they change on messages that were there before this import."""
    assert run.source is not None
    keys = [key for item in items if (item.labels or item.article_ids) and (key := key_of(item))]
    stored = Message.objects.filter(pk__in=ids_with_keys(run.source, keys)).values_list("pk", "imported_by")
    known = [pk for pk, import_id in stored if import_id != run.pk]
    annotations = Annotation.objects.filter(message__in=known, label_set=label_set)
    links = ArticleLink.objects.filter(message__in=known)

    labels_before, links_before = _by_id(annotations, *ANNOTATION_FIELDS), _by_id(links, "article")
    receipts = record_feedback(run.source, items, label_set=label_set, imported_by=run)
    labels_after, links_after = _by_id(annotations, *ANNOTATION_FIELDS), _by_id(links, "article")

    changes = (
        (Kind.REPLACED_LABEL, labels_before, labels_after),
        (Kind.LABEL, labels_after, labels_before),
        (Kind.LINK, links_after, links_before),
    )
    Addition.objects.bulk_create(
        Addition(run=run, message_id=values["message_id"], kind=kind, values=values)
        for kind, present, absent in changes
        for pk, values in present.items()
        if pk not in absent
    )
    return receipts


def _by_id(rows: QuerySet[Any], *fields: str) -> dict[int, dict[str, Any]]:
    return {values.pop("pk"): values for values in rows.values("pk", "message_id", *fields)}


def undo_import(run_id: str) -> Summary:
    """Every step can be repeated, so a killed undo is simply run again."""
    run = _find(run_id, Import.Status.UNDOING)
    # Other sets have learned from these messages too, if someone labelled them since.
    taught = {*Annotation.objects.filter(message__imported_by=run).values_list("label_set", flat=True).distinct()}
    taught.update(LabelSet.objects.filter(name__iexact=run.plan.get("label_set") or "").values_list("pk", flat=True))

    progress.begin("Taking back labels and links")
    while additions := list(run.additions.order_by("-pk")[: bulk.CHUNK_SIZE]):
        _take_back(additions)
    progress.begin("Removing messages")
    removed = bulk.delete(run.messages.all())

    label_sets = LabelSet.objects.filter(pk__in=taught)
    _remove_unused_labels(run, label_sets)
    with transaction.atomic():
        if run.source and not run.source.messages.exists():
            run.source.rating_min = run.source.rating_max = None
            run.source.save(update_fields=["rating_min", "rating_max"])
        Import.objects.filter(pk=run.pk).update(status=Import.Status.UNDONE, digest="")
        jobs.enqueue("suggest")
        _learn_again(label_sets)
    return {"removed": removed}


@transaction.atomic
def _take_back(additions: list[Addition]) -> None:
    """`additions` come latest first."""
    merged_into = cache(successors)
    for addition in additions:
        values = addition.values
        if label_id := values.get("label_id"):
            values["label_id"] = merged_into(values["label_set_id"]).get(label_id, label_id)
        if addition.kind == Kind.LINK:
            ArticleLink.objects.filter(**values).delete()
        elif addition.kind == Kind.LABEL:
            Annotation.objects.filter(**values).delete()
        elif _can_return(values):
            Annotation.objects.create(**values)
    Addition.objects.filter(pk__in=[addition.pk for addition in additions]).delete()
    message_ids = {addition.message_id for addition in additions}
    retag(message_ids)
    transaction.on_commit(lambda: follow_topics(Message.objects.filter(pk__in=message_ids)))


def _can_return(replaced: dict[str, Any]) -> bool:
    """Not if the label is gone, or its rater has given another answer since."""
    answer = Annotation.objects.filter(**{name: replaced[name] for name in ("message_id", "label_set_id", "rater")})
    label_set = LabelSet.objects.filter(pk=replaced["label_set_id"])
    target = label_set.filter(labels=replaced["label_id"]) if replaced["label_id"] else label_set
    return target.exists() and not answer.exclude(origin=Annotation.Origin.CORRECTION).exists()


def _remove_unused_labels(run: Import, label_sets: QuerySet[LabelSet]) -> None:
    """The labels that the import created, unless someone has used or described them since."""
    with transaction.atomic():
        Label.objects.filter(pk__in=run.new_label_ids, annotations=None, description="").delete()
        for label_set in label_sets:
            if not _can_train(label_set):  # No new version will come to replace what these have learned.
                label_set.versions.filter(from_sample=False).delete()
                jobs.enqueue("retag", label_set.name)
        state.touch(MODELS)
        state.touch(SUBTOPICS)


def _can_train(label_set: LabelSet) -> bool:
    return len(syllabus_of(label_set).labels) >= 2


def _learn_again(label_sets: QuerySet[LabelSet]) -> None:
    for label_set in filter(_can_train, label_sets):
        jobs.enqueue("train", label_set.name)
    jobs.enqueue("cluster")


def delete_source(source_id: str) -> Summary:
    removed = erasure.remove(Message.objects.filter(source=int(source_id)))
    Source.objects.filter(pk=int(source_id)).delete()
    return {"removed": removed}


def apply_exclusions() -> Summary:
    """Bring every stored message into line with the rules."""
    advance = progress.begin("Applying exclusion rules", Message.objects.count())
    changed = 0
    taught: set[int] = set()
    rules = exclusions.Rules()
    for page in bulk.pages(Message.objects.all()):
        messages = Message.objects.filter(pk__in=[pk for (pk,) in page])
        # Most messages are no rule's concern, and finding that out needs no lock.
        concerned = {pk for pk, _ in rules.matches(_as_judged(messages))}
        concerned.update((messages & exclusions.excluded()).values_list("pk", flat=True))
        if concerned and (count := _judge(concerned)):
            changed += count
            annotations = Annotation.objects.filter(message__in=concerned)
            taught.update(annotations.values_list("label_set", flat=True).distinct())
        advance(len(page))
    if changed:
        pipeline.finish(Message.objects.all())
        jobs.enqueue("learn_links")
        _learn_again(LabelSet.objects.filter(pk__in=taught))
    return {"excluded": exclusions.excluded().count(), "changed": changed}


@transaction.atomic
def _judge(message_ids: set[int]) -> int:
    """Locked, so that no edit of a message falls between judging and marking it."""
    messages = Message.objects.filter(pk__in=message_ids).select_for_update(no_key=True).order_by("pk")
    matches = exclusions.Rules().matches(_as_judged(messages))
    for derived in (Tag, Membership, *pipeline.DERIVED):
        derived._default_manager.filter(message__in={message for message, _ in matches}).delete()
    return exclusions.replace_matches(message_ids, matches)


def _as_judged(messages: QuerySet[Message]) -> QuerySet[Message]:
    return messages.only("customer", "subject", "text")


def keep_up() -> None:
    uploads.delete_waiting(older_than=uploads.ABANDONED_AFTER)


WORK: dict[str, Work] = {
    "import": import_upload,
    "undo_import": undo_import,
    "exclude": apply_exclusions,
    "delete_source": delete_source,
}
