"""Finding and defining label sets and their labels."""

from collections.abc import Iterable, Mapping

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


def lock(label_set: LabelSet) -> None:
    """Keep the set's labels and versions as they are until the transaction ends."""
    LabelSet.objects.select_for_update(no_key=True).values("pk").get(pk=label_set.pk)


def spelling(name: str) -> str:
    """What two ways of writing one name share."""
    return " ".join(storable(name).casefold().split())


def labels_by_spelling(label_set: LabelSet) -> dict[str, Label]:
    """Retired labels too. A name that is in use wins over the same one that another label used to have."""
    labels = Label.with_retired.filter(label_set=label_set, merged_into=None)
    former = {spelling(name): label for label in labels for name in label.former_names}
    return former | {spelling(label.name): label for label in labels}


def ensure_labels(label_set: LabelSet, names: Iterable[str], *, from_sample: bool = False) -> dict[str, Label]:
    """The label for each name, created if missing. "Billing" and "billing" are one label, spelled as first seen."""
    with transaction.atomic():
        lock(label_set)
        known = labels_by_spelling(label_set)
        found = {}
        for name in dict.fromkeys(names):
            if spelling(name) not in known:
                if len(known) >= MAX_LABELS:
                    raise Refusal(f"{label_set} would have over {MAX_LABELS} labels; check the label column.")
                known[spelling(name)] = label_set.labels.create(name=storable(name).strip(), from_sample=from_sample)
            found[name] = known[spelling(name)]
        if not from_sample:
            make_own(label.pk for label in found.values())
    return found


def make_own(label_ids: Iterable[int]) -> None:
    """A label of the sample company that the user has taken up outlives the sample."""
    Label.with_retired.filter(pk__in=label_ids, from_sample=True).update(from_sample=False)


def define_labels(name: str, table: Table, *, from_sample: bool = False) -> Summary:
    return describe_labels(name, read_definitions(table), from_sample=from_sample)


def read_definitions(table: Table) -> dict[str, str]:
    """Descriptions by label name."""
    label_column, description_column = table.find("label", "name"), table.find("description", "definition")
    if not label_column:
        raise Refusal(f'The file needs a "label" column; it has {", ".join(table.columns)}.')
    descriptions: dict[str, str] = {}
    for row in table.rows():
        name = row.cells.get(label_column, "")
        if row.problem or not 0 < len(name) <= MAX_NAME_LENGTH:
            raise Refusal(f"Row {row.number}: {row.problem or f'a label needs 1 to {MAX_NAME_LENGTH} characters'}.")
        descriptions[name] = row.cells.get(description_column or "") or descriptions.get(name, "")
        if len(descriptions) > MAX_LABELS:
            raise Refusal(f"The file has over {MAX_LABELS} labels; check the label column.")
    return descriptions


@transaction.atomic
def describe_labels(set_name: str, descriptions: Mapping[str, str], *, from_sample: bool = False) -> Summary:
    """Add the labels that are missing, and replace the descriptions that are given."""
    label_set = ensure_label_set(set_name)
    before = label_set.labels.count()
    for name, label in ensure_labels(label_set, descriptions, from_sample=from_sample).items():
        # What a file says under a former name is older than the label's own description.
        is_outdated = spelling(name) != spelling(label.name) and label.description
        if descriptions[name] and not is_outdated and (label.from_sample or not from_sample):
            label.description = storable(descriptions[name])
            label.save(update_fields=["description"])
    total = label_set.labels.count()
    return {"label_set": label_set.name, "labels": total, "added": total - before}


def successors(label_set_id: int) -> dict[int, int]:
    """For each label that is in use, or was merged into one that is: the id that it goes by now."""
    labels = Label.with_retired.filter(label_set=label_set_id).values_list("pk", "merged_into", "retired")
    in_use = {pk for pk, _, retired in labels if not retired}
    return {pk: target or pk for pk, target, _ in labels if (target or pk) in in_use}
