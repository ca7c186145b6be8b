import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from zipfile import ZipFile

from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.utils import timezone

from assist.intake import record_feedback
from benchmarks.installs import Install, free_port
from core import progress
from feedback.incoming import Incoming
from feedback.models import Message
from feedback.sources import ensure_source
from tests.helpers import receive
from voc_site.backups import back_up
from voc_site.doctor import examine
from workers import tasks


def test_metrics_show_the_backlog_and_its_age_to_their_token_only(api, settings):
    record_feedback(ensure_source("shop"), [Incoming(text="Where is my order?")] * 3)
    Message.objects.update(received_at=timezone.now() - timedelta(hours=2))
    Message.objects.filter(pk=Message.objects.last().pk).update(status="failed")
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 401
    settings.VOC_METRICS_TOKEN = "for-prometheus"
    assert api.get("/metrics").status_code == 401

    text = Client().get("/metrics", headers={"Authorization": "Bearer for-prometheus"}).text

    figures = {line.split()[0]: int(line.split()[1]) for line in text.splitlines() if not line.startswith("#")}
    assert (figures["voc_messages_pending"], figures["voc_messages_failed"]) == (2, 1)
    assert 7200 <= figures["voc_oldest_pending_seconds"] < 7300


def test_a_sound_install_has_no_findings_once_a_worker_has_swept(voc):
    assert [area for area, problems in examine().items() if problems] == ["workers"]
    tasks.sweep()
    assert not any(examine().values())


def test_doctor_names_each_problem_with_its_fix(install):
    with closing(sqlite3.connect(install.data_dir / "voc.sqlite3")) as database, database:
        database.execute("UPDATE intents_trainedmodel SET weights = x'00' WHERE label_set_id = 1")
    install.environment.update(REDIS_URL=f"redis://127.0.0.1:{free_port()}/0", VOC_DEBUG="1")

    finished = install.attempt("doctor")

    assert finished.returncode == 1
    for fix in ("voc train intent", "correct REDIS_URL", "voc serve", "VOC_DEBUG is on"):
        assert fix in finished.stdout.decode()


def test_the_deployment_check_is_clean_behind_a_tls_proxy(tmp_path):
    Install(tmp_path, VOC_URL="https://voc.example.com").run("check", "--deploy", "--fail-level", "WARNING")


def test_ten_wrong_passwords_lock_that_name_and_no_other(voc):
    for name in ("sam", "kim"):
        User.objects.create_user(name, password="a long enough phrase")

    def log_in(name, password):
        return Client().post("/admin/login/", {"username": name, "password": password}).status_code

    assert [log_in("sam", f"guess {n}") for n in range(10)] == [200] * 9 + [429]
    assert (log_in("sam", "a long enough phrase"), log_in("kim", "a long enough phrase")) == (429, 302)


def test_a_backup_shows_one_moment_and_keeps_no_writer_waiting(voc, tmp_path):
    receive("Where is my order?")

    def write():
        receive("This came during the backup")
        connection.close()

    def write_once(stage):
        if stage.name == "Backing up" and not stage.done:
            with ThreadPoolExecutor() as other_connection:
                other_connection.submit(write).result()

    with progress.watching(write_once):
        back_up(tmp_path / "backup.zip")

    with ZipFile(tmp_path / "backup.zip") as archive:
        lines = [len(archive.read(f"feedback_{table}.jsonl").splitlines()) for table in ("message", "embedding")]
    assert (lines, Message.objects.count()) == ([2, 2], 2)
