import json
from zipfile import ZipFile

import pytest

from benchmarks.installs import Install
from tests.helpers import articles_file, topics_file

CONNECT = """
from crm.models import Connection
Connection.objects.create(source=Source.objects.first(), api_token="s3cret", writing="on", calls_per_minute=1)"""
REPORT = "from crm.models import Connection; c = Connection.objects.get(); print(c.api_token.reveal(), c.writing)"


def rows_of(path):
    changing = ("voc-backup", "core_auditentry", "crm_connection.")
    with ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith(changing)]
        return {name: sorted(map(json.loads, archive.open(name)), key=lambda row: str(row[0])) for name in names}


@pytest.fixture(scope="module")
def original(tmp_path_factory, prepared_folder):
    install = Install.copied(prepared_folder, tmp_path_factory.mktemp("original"))
    (install.folder / "help.csv").write_bytes(articles_file())
    (install.folder / "tickets.csv").write_bytes(topics_file())
    install.run("articles", "help.csv")
    install.run("ingest", "tickets.csv", "--label-set", "topic")
    install.run("train", "topic")
    install.run("cluster")
    install.run("shell", "--command", CONNECT)
    assert install.summary("backup", "backup.zip")["messages"] == 32
    return install


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_backup_restores_whole_with_write_back_paused(original, database, tmp_path, request):
    restored = request.getfixturevalue("postgres_install") if database == "postgres" else Install(tmp_path)
    backup = original.folder / "backup.zip"

    assert restored.summary("restore", backup)["connections_paused"] == 1

    restored.run("backup", "again.zip")
    assert rows_of(restored.folder / "again.zip") == rows_of(backup)
    assert restored.run("shell", "--verbosity", "0", "--command", REPORT) == "s3cret paused"
    (restored.folder / "more.csv").write_text("text\nMy parcel is late\n")
    restored.run("ingest", "more.csv")
    result = restored.results("export")[-1]
    assert (result["id"], result["labels"]["topic"][0]["label"]) == (33, "delivery")


def test_nothing_is_overwritten_and_a_bad_backup_is_named(original):
    folder = original.folder
    whole = (folder / "backup.zip").read_bytes()
    (folder / "damaged.zip").write_bytes(whole[:5000] + bytes(50) + whole[5050:])
    with ZipFile(folder / "newer.zip", "w") as archive:
        archive.writestr("voc-backup.json", json.dumps({"format": 1, "schema": [["core", "9999_later"]]}))
    refusals = {
        ("backup", "backup.zip"): b"exists already",
        ("restore", "backup.zip"): b"holds data",
        ("restore", "damaged.zip"): b"is damaged",
        ("restore", "newer.zip"): b"newer version",
    }
    for command, reason in refusals.items():
        assert reason in original.attempt(*command).stderr
    assert (folder / "backup.zip").stat().st_mode & 0o077 == 0
