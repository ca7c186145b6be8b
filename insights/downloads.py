"""A table as a file to save."""

from itertools import chain
from tempfile import TemporaryFile

from django.http import FileResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from assist.export import Table
from core.errors import Refusal
from core.spreadsheets import csv_parts, write_xlsx

BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # Without it, Excel opens UTF-8 as the local code page.


def download(table: Table, name: str, file_format: str) -> StreamingHttpResponse:
    filename = f"{name}-{timezone.localdate()}.{file_format}"
    if file_format == "csv":
        return StreamingHttpResponse(
            chain([BYTE_ORDER_MARK], csv_parts(*table)),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": content_disposition_header(True, filename)},
        )
    if file_format != "xlsx":
        raise Refusal("Export as csv or xlsx.")
    # A workbook is a zip archive, whole only at its end, so it streams from the disk. The response closes the file.
    file = TemporaryFile()  # noqa: SIM115
    write_xlsx(file, *table)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=filename)
