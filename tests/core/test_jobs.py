import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone

from benchmarks.installs import wait_for
from core import jobs, progress
from core.errors import DiscreetFormatter, Refusal
from core.models import Job
from intents.models import TrainedModel
from tests.helpers import ingest, topics_file
from workers import tasks


def in_worker(function):
    try:
        return function()
    finally:
        connection.close()


def test_a_training_delivered_to_two_workers_and_again_makes_one_version(voc):
    ingest(topics_file(), label_set="topic")
    jobs.enqueue("train", "topic")
    jobs.enqueue("train", "topic")
    with ThreadPoolExecutor(2) as workers:
        list(workers.map(in_worker, [tasks.run_jobs, tasks.run_jobs]))
    tasks.run_jobs()

    assert Job.objects.get(target="topic").status == "done"
    assert TrainedModel.objects.filter(label_set__name="topic").count() == 1


def test_a_running_job_shows_its_progress_and_the_same_work_waits_its_turn(voc):
    may_finish = threading.Event()

    def slow():
        progress.begin("Counting", 4)(1)
        may_finish.wait(30)
        return {"counted": 4}

    jobs.enqueue("count")
    with ThreadPoolExecutor(1) as worker:
        worker.submit(in_worker, lambda: jobs.run_next({"count": slow}))
        wait_for(Job.objects.filter(stage="Counting", percent=25).exists)
        jobs.enqueue("count")
        assert not jobs.run_next({"count": slow})
        may_finish.set()
    assert jobs.run_next({"count": slow})
    assert [job.summary for job in Job.objects.filter(kind="count")] == [{"counted": 4}] * 2


def test_a_job_whose_worker_dies_is_tried_again_but_not_for_ever(voc):
    jobs.enqueue("count")
    deaths = 0
    while waiting := Job.objects.filter(status="pending").first():
        assert jobs._claim(waiting)
        Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
        tasks.sweep()
        deaths += 1
    assert deaths == Job.objects.filter(status="failed", error="Its process stopped.").count() == jobs.MAX_ATTEMPTS


def test_a_failure_is_recorded_in_plain_words_and_the_schedule_does_not_hammer_it(voc):
    def refuse():
        raise Refusal("Add a second label.")

    with pytest.raises(Refusal):
        jobs.run_now("count", refuse)
    jobs.enqueue_due("count")
    assert list(Job.objects.filter(kind="count").values_list("status", "error")) == [("failed", "Add a second label.")]


def test_the_log_says_where_an_error_arose_but_not_its_words():
    customer_text = "my " + "private words"
    try:
        raise ValueError(customer_text)
    except ValueError as error:
        record = logging.makeLogRecord({"msg": "Failed.", "exc_info": (ValueError, error, error.__traceback__)})
    line = DiscreetFormatter().format(record)
    assert "ValueError" in line and __file__ in line and customer_text not in line
    assert settings.LOGGING["formatters"]["discreet"]["()"].endswith(DiscreetFormatter.__name__)
