"""Finding and defining label sets and their labels."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError
from django.db import transaction

from core.errors import Refusal
from core.jobs import Summary
from feedback.files import Table
from feedback.incoming import MAX_NAME_LENGTH
from feedback.intake import storable
from intents.models import Label, LabelSet

MAX_LABELS = 2000  # More than this is a column of free text, not of labels.


def find_label_set(name: str) -> LabelSet:
    if label_set := LabelSet.objects.filter(name__iexact=name).first():
        return label_set
    known = ", ".join(LabelSet.objects.values_list("name", flat=True))
    raise Refusal(f'There is no label set "{name}"; there are {known}.')


def ensure_label_set(name: str, *, multi_label: bool = False) -> LabelSet:
    if label_set := LabelSet.objects.filter(name__iexact=name).first():
        return label_set
    label_set = LabelSet(name=name, multi_label=multi_label)
    try:
        label_set.full_clean()
    except ValidationError as error:
        raise Refusal(f'"{name}" cannot name a label set: {error.messages[0]}') from error
    label_set.save()
    return label_set


def ensure_labels(label_set: LabelSet, names: Iterable[str], *, from_sample: bool = False) -> dict[str, Label]:
    """The label for each name, created if missing. "Billing" and "billing" are one label, spelled as first seen."""
    with transaction.atomic():
        LabelSet.objects.select_for_update(no_key=True).values("pk").get(pk=label_set.pk)
        known = {_spelling(label.name): label for label in label_set.labels.all()}
        found = {}
        for name in dict.fromkeys(names):
            if _spelling(name) not in known:
                if len(known) >= MAX_LABELS:
                    raise Refusal(f"{label_set} would have over {MAX_LABELS} labels; check the label column.")
                known[_spelling(name)] = label_set.labels.create(name=storable(name).strip(), from_sample=from_sample)
            found[name] = known[_spelling(name)]
        if not from_sample:
            make_own(label.pk for label in found.values())
    return found


def make_own(label_ids: Iterable[int]) -> None:
    """A label of the sample company that the user has taken up outlives the sample."""
    Label.objects.filter(pk__in=label_ids, from_sample=True).update(from_sample=False)


def define_labels(name: str, table: Table, *, from_sample: bool = False) -> Summary:
    label_column, description_column = table.find("label", "name"), table.find("description", "definition")
    if not label_column:
        raise Refusal(f'The file needs a "label" column; it has {", ".join(table.columns)}.')
    descriptions = {}
    for row in table.rows():
        spelling = row.cells.get(label_column, "")
        if row.problem or not 0 < len(spelling) <= MAX_NAME_LENGTH:
            raise Refusal(f"Row {row.number}: {row.problem or f'a label needs 1 to {MAX_NAME_LENGTH} characters'}.")
        descriptions[spelling] = storable(row.cells[description_column]) if description_column else ""

    with transaction.atomic():
        label_set = ensure_label_set(name)
        before = label_set.labels.count()
        for spelling, label in ensure_labels(label_set, descriptions, from_sample=from_sample).items():
            if descriptions[spelling] and (label.from_sample or not from_sample):
                label.description = descriptions[spelling]
                label.save(update_fields=["description"])
    total = label_set.labels.count()
    return {"label_set": label_set.name, "labels": total, "added": total - before}


def _spelling(name: str) -> str:
    return " ".join(storable(name).casefold().split())
