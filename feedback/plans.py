"""What a person chose for an import."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from feedback.channels import NPS
from feedback.files import Columns, DateOrder, Rejected, Table, read_feedback
from feedback.files.names import key
from feedback.incoming import Incoming

Rows = Iterator[tuple[int, Incoming | Rejected]]


@dataclass(frozen=True)
class Plan:
    columns: Columns
    source: str | None = None
    channel: str = ""  # For the whole file.
    rating_min: float | None = None
    rating_max: float | None = None
    date_order: DateOrder | None = None
    label_set: str | None = None
    label_names: dict[str, str] | None = None  # What each old label is learned as; without it, all as they are.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Plan":
        return replace(cls(**stored), columns=Columns(**stored["columns"]))

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def read(self, table: Table) -> Rows:
        """Each row's number, and its message as it is to be stored."""
        columns = self.columns if self.label_set else replace(self.columns, labels=None)
        is_nps = not columns.channel and key(columns.rating or "").startswith(NPS)
        channel = self.channel or (NPS if is_nps else "")
        for number, item in read_feedback(table, columns, date_order=self.date_order):
            yield number, self._adjusted(item, channel) if isinstance(item, Incoming) else item

    def _adjusted(self, item: Incoming, channel: str) -> Incoming:
        if channel:
            item = replace(item, channel=channel)
        if item.labels and self.label_names is not None:
            names = (self.label_names[label] for label in item.labels if label in self.label_names)
            item = replace(item, labels=tuple(dict.fromkeys(names)))
        return item
