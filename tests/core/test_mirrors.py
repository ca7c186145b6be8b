from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Event

import pytest
from django.core.management import call_command
from django.db import connection, transaction

from core import mirrors
from core.models import Touch
from core.pooling import Pool
from feedback.mirrors import MESSAGES
from feedback.models import Message, Source


def mirrored():
    messages = MESSAGES.load()
    return list(zip(messages.id.tolist(), messages.rating.tolist(), strict=True))


def stored():
    return list(Message.objects.order_by("pk").values_list("pk", "rating"))


def test_a_mirror_agrees_with_its_table_after_any_writes_saved_or_not(voc):
    random, source = Random(0), Source.objects.create(name="shop")
    for _ in range(150):
        pk = random.randrange(1, 13) * mirrors.BLOCK_SIZE // 3 - random.randrange(2)
        match random.randrange(5):
            case 0 | 1:
                Message.objects.bulk_create([Message(pk=pk, source=source, rating=0)], ignore_conflicts=True)
            case 2:
                Message.objects.filter(pk__gte=pk).update(rating=random.random())
            case 3:
                Message.objects.filter(pk__range=(pk, pk + mirrors.BLOCK_SIZE)).delete()
            case 4:
                MESSAGES.save()
                assert not Touch.objects.filter(mirror=MESSAGES.name).exists()
        assert mirrored() == stored()


def test_a_write_that_commits_after_its_block_was_saved_is_not_missed(voc):
    if connection.vendor == "sqlite":
        pytest.skip("It has one writer at a time.")
    source = Source.objects.create(name="shop")
    Message.objects.create(source=source, rating=1)

    def save():
        MESSAGES.save()
        connection.close()

    with transaction.atomic(), ThreadPoolExecutor() as other_connection:
        Message.objects.create(source=source, rating=2)
        other_connection.submit(save).result()

    assert [rating for _, rating in mirrored()] == [1, 2]


def test_messages_from_before_the_mirrors_are_counted_after_migrating(voc):
    call_command("migrate", "feedback", "0001", verbosity=0)
    call_command("migrate", "core", "0001", verbosity=0)
    Message.objects.create(source=Source.objects.create(name="shop"), rating=4)

    call_command("migrate", verbosity=0)

    assert mirrored() == stored() != []


def test_those_who_come_while_a_pool_works_are_served_together_and_share_a_failure():
    batches, busy, go_on = [], Event(), Event()

    def work(items):
        batches.append(sorted(items))
        busy.set()
        go_on.wait()
        return [1 / item for item in items]

    pool = Pool(work)
    with ThreadPoolExecutor(3) as threads:
        first = threads.submit(pool.do, 4)
        busy.wait()
        later = [threads.submit(pool.do, item) for item in (2, 0)]
        while len(pool._waiting) < 2:
            pass
        go_on.set()

    assert (first.result(), pool.do(5), batches) == (0.25, 0.2, [[4], [0, 2], [5]])
    assert [type(future.exception()) for future in later] == [ZeroDivisionError] * 2
