"""The commands, each in a process of its own with no server running."""

import csv
import io
import json

import pytest
from python_calamine import CalamineWorkbook

from benchmarks.installs import Install
from tests.helpers import articles_file, as_csv, topics_file


def saved(install, name, content):
    (install.folder / name).write_bytes(content)
    return name


def test_from_files_to_results(install):
    tickets = saved(install, "old tickets.csv", topics_file())
    definitions = saved(install, "labels.csv", as_csv(["label", "description"], [("Billing", "Invoices and charges")]))
    twice = "My card was charged twice this month"
    hostile = '=HYPERLINK("https://example.com") my parcel is late'
    questions = saved(install, "new.csv", as_csv(["id", "text"], [("a", hostile), ("b", ""), ("c", twice)]))

    assert install.summary("ingest", tickets, "--label-set", "topic") == {
        "source": "old tickets",
        "stored": 32,
        "duplicates": 0,
        "rejected": {},
    }
    assert install.summary("labels", "topic", definitions)["labels"] == 2
    assert install.summary("articles", saved(install, "help.csv", articles_file()))["articles"] == 4
    assert install.summary("train", "topic", "--model", "default")["labelled"] == 32
    assert install.summary("cluster")["topics"] == 2

    analysed = install.results("analyze", questions)
    assert [(r["id"], r["source"], r["status"]) for r in analysed] == [
        (None, None, s) for s in ("done", "skipped", "done")
    ]
    assert analysed[0]["labels"]["topic"][0]["label"] == "delivery"
    assert analysed[2]["subtopics"][0]["topic"] == "billing"
    assert analysed[2]["suggestions"][0]["article_id"] == "double-charge"
    assert install.results("analyze", "--text", twice)[0]["labels"] == analysed[2]["labels"]

    assert install.summary("ingest", questions)["rejected"] == {"no text": 1}
    exported = install.results("export")
    assert len(exported) == 34
    assert exported[0]["labels"]["topic"][0] == {"label": "billing", "score": 1.0, "confident": True, "by": "person"}
    assert exported[0]["suggestions"][0]["article_id"] == "double-charge"  # The articles came after the message.
    assert exported[-1]["labels"] == analysed[2]["labels"]
    assert list(csv.DictReader(io.StringIO(install.run("export", "--format", "csv"))))[-2]["text"] == f"'{hostile}"
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(install.attempt("export", "--format", "xlsx").stdout))
    assert hostile in workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()[-2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ingest", "missing.csv"], "missing.csv: No such file"),
        (["train", "colours"], 'no label set "colours"'),
        (["train", "topic"], "two labels"),
        (["crawl", "file:///etc/hostname"], "not a web address"),
    ],
)
def test_a_failure_is_one_sentence_and_a_non_zero_exit(install, arguments, cause):
    finished = install.attempt(*arguments)
    assert (finished.returncode, finished.stdout) == (1, b"")
    assert cause in finished.stderr.decode().splitlines()[-1]
    assert b"Traceback" not in finished.stderr


def test_help_leaves_no_data_folder_and_the_first_command_makes_a_private_one(tmp_path):
    install = Install(tmp_path)
    assert "ingest FILE" in install.run("--help")
    assert "--date-order" in install.run("ingest", "--help")
    assert not install.data_dir.exists()

    assert install.run("token", "shop") != json.loads(install.run("token", "shop", "--json"))["token"]
    assert install.data_dir.stat().st_mode & 0o077 == 0
