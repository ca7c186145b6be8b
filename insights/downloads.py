"""A table as a file to save."""

from itertools import chain
from tempfile import TemporaryFile

from django.http import FileResponse, HttpRequest, StreamingHttpResponse
from django.utils import timezone
from django.utils.http import content_disposition_header

from assist.export import Table
from core import audit
from core.errors import Refusal
from core.spreadsheets import csv_parts, write_xlsx

BYTE_ORDER_MARK = b"\xef\xbb\xbf"  # Without it, Excel opens UTF-8 as the local code page.


def download(request: HttpRequest, table: Table, name: str) -> StreamingHttpResponse:
    if (file_format := request.GET["export"]) not in ("csv", "xlsx"):
        raise Refusal("Export as csv or xlsx.")
    # Only the filters' names: a value can be a customer's name or words.
    filters = ", ".join(key for key, value in request.GET.items() if value and key.isalpha() and key != "export")
    detail = f"The {name} of {request.path} as {file_format}" + (f", filtered by {filters}" if filters else "")
    audit.record(audit.Action.EXPORT, detail, by=request.user.get_username())
    filename = f"{name}-{timezone.localdate()}.{file_format}"
    if file_format == "csv":
        return StreamingHttpResponse(
            chain([BYTE_ORDER_MARK], csv_parts(*table)),
            content_type="text/csv; charset=utf-8",
            headers={"Content-Disposition": content_disposition_header(True, filename)},
        )
    # A workbook is a zip archive, whole only at its end, so it streams from the disk. The response closes the file.
    file = TemporaryFile()  # noqa: SIM115
    write_xlsx(file, *table)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=filename)
