"""Input past each limit is refused by name, by a process that has little memory and time."""

import gzip
import io
import resource
import subprocess
import sys
from contextlib import suppress
from zipfile import ZIP_DEFLATED, ZipFile

import httpx
import pytest
import xlsxwriter

from benchmarks.installs import MANAGE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Others do not enforce these limits.")

CAPS = {resource.RLIMIT_DATA: 1_500_000_000, resource.RLIMIT_CPU: 20}


def workbook(last_cell):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for cell, text in (("A1", "text"), ("A2", "Late parcel"), (last_cell, "x")):
            sheet.write(cell, text)
    return file.getvalue()


def swollen_workbook():
    file = io.BytesIO(workbook("A3"))
    with ZipFile(file, "a", ZIP_DEFLATED, compresslevel=1) as archive, archive.open("xl/styles2.xml", "w") as part:
        for _ in range(510):
            part.write(bytes(10**6))
    return file.getvalue()


FILES = {
    "bomb.csv.gz": (lambda: gzip.compress(b"text\n") + gzip.compress(b"a" * 10**7) * 1000, "unpack"),
    "deep.json": (lambda: b'[{"text": ' + b"[" * 10**6 + b"]" * 10**6 + b"}]", "nest"),
    "wide.csv": (lambda: b"text" + b",c" * 10**6 + b"\nLate parcel\n", "columns"),
    "endless.csv": (lambda: b'text\n"' + b"word " * 10**7, "row"),
    "sparse.xlsx": (lambda: workbook("XFD1048576"), "cells"),
    "swollen.xlsx": (swollen_workbook, "500 MB"),
}


def test_files(install):
    def cap():
        for kind, limit in CAPS.items():
            resource.setrlimit(kind, (limit, limit))

    errors = {}
    for name, (content, _) in FILES.items():
        (install.folder / name).write_bytes(content())
        command = [sys.executable, MANAGE, "ingest", name]
        ended = subprocess.run(
            command, cwd=install.folder, env=install.environment, capture_output=True, preexec_fn=cap
        )
        errors[name] = ended.returncode, ended.stderr.decode().splitlines()[-1:]

    assert {name: e for name, e in errors.items() if e[0] != 1 or FILES[name][1] not in str(e[1])} == {}


def test_requests(install):
    too_long = b'{"text": "' + b"a" * 11 * 10**6 + b'"}'
    bodies = {
        too_long: (413, "10 MB"),
        b'{"text": "' + b"a" * 2 * 10**6 + b'"}': (400, "1 MB"),
        b"[" * 5 * 10**6: (400, "nested"),
        b"[" + b"{}," * 3 * 10**6 + b"{}]": (400, "1,000"),
        b'{"text": "a", "labels": [' + b'"a",' * 2 * 10**6 + b'"a"]}': (400, "100"),
        b'{"text": "a", "fields": {' + b"".join(b'"%d": 1,' % n for n in range(700_000)) + b'"a": 1}}': (400, "100"),
    }
    with install.serve() as server:
        api = server.client(install.run("token", "shop"))
        api.headers["Content-Type"] = "application/json"
        web = next(p for p in server.family() if "granian" in p.cmdline()).children()
        for process in web:
            for kind, limit in CAPS.items():
                process.rlimit(kind, (limit, limit))

        for body, (status, cause) in bodies.items():
            answer = api.post("feedback/", content=body)
            assert (answer.status_code, cause in answer.text) == (status, True), answer.text[:200]
        with suppress(httpx.TransportError):  # The server may hang up on a sender that does not stop.
            assert api.post("feedback/", content=(too_long for _ in range(200))).status_code == 413
        assert "20 filters" in api.get("messages/", params={"label": list(range(21))}).text

        assert all(process.is_running() for process in web)
        assert api.get("feedback/").json()["results"] == []
