"""An uploaded file waits in the database until it is imported or abandoned, and no longer: it is not masked."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import IO

from django.utils import timezone

from core import bulk, jobs
from core.errors import Refusal
from feedback.files import Table
from feedback.intake import storable
from feedback.models import Import, UploadPart

MAX_UPLOAD_MB = 200  # The preview reads the file while a person waits. `ingest` has no limit.
PART_BYTES = 1 << 20
ABANDONED_AFTER = timedelta(hours=24)


def save_upload(name: str, file: IO[bytes]) -> Import:
    """A transaction for each part, so that a large file does not keep other writers waiting."""
    run = Import.objects.create(name=storable(name))
    file.seek(0)
    try:
        for data in iter(partial(file.read, PART_BYTES), b""):
            run.parts.create(data=data)
    except BaseException:
        run.delete()
        raise
    return run


@contextmanager
def uploaded_table(run: Import) -> Iterator[Table]:
    with tempfile.TemporaryFile() as file:
        for pk in list(run.parts.order_by("pk").values_list("pk", flat=True)):
            file.writelines(run.parts.filter(pk=pk).values_list("data", flat=True))
        if not file.tell():
            raise Refusal("The file is no longer stored; import it again.")
        yield Table(file)


def delete_waiting(*, older_than: timedelta = timedelta()) -> None:
    """Those that no job is reading. After an erasure all go, since any of them may hold what was erased."""
    waiting = Import.objects.filter(pk__in=UploadPart.objects.values("run"))
    for run in waiting.filter(created_at__lt=timezone.now() - older_than):
        if not jobs.is_open("import", run.pk):
            bulk.delete(run.parts.all())
            if run.status == Import.Status.DRAFT:
                run.delete()
