"""Reads feedback from files as people and their tools really save them."""

from feedback.files.columns import Columns, guess_columns
from feedback.files.dates import DateOrder
from feedback.files.personal import looks_personal
from feedback.files.reading import Rejected, read_feedback
from feedback.files.rows import Row
from feedback.files.table import Table

__all__ = ["Columns", "DateOrder", "Rejected", "Row", "Table", "guess_columns", "looks_personal", "read_feedback"]
