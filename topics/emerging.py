"""Propose sub-topics for new subjects as they come up, between clustering runs."""

from collections import Counter
from datetime import datetime, timedelta

import numpy as np
from django.db import transaction
from django.db.models import Q

from core import state
from core.jobs import Summary
from feedback.models import Message
from feedback.vectors import Encoded, active_encoder, load_encoded, unpack
from intents.models import TOPIC
from intents.tags import tagged_labels
from learn.arrays import Indices
from learn.pshti import UNASSIGNED
from learn.pshti.assignment import nearest_cluster
from learn.pshti.emerging import find_emerging
from learn.pshti.groups import members_of, renumber
from learn.pshti.words import is_filler
from topics.describing import portray
from topics.members import load_for_clustering, mark_typical, reassign
from topics.models import Change, Membership, SubTopic
from topics.placement import SUBTOPICS
from topics.runs import last_run

RECENT = timedelta(days=1)
STILL_GROWING = timedelta(days=3)
CONTINUING_SHARE = 1 / 3
MAX_RECENT = 10_000
EARLIER_RANGE = (2_000, 20_000)  # Within these, ten times the recent messages show what is usual.


def propose(now: datetime) -> Summary:
    """Look for new subjects among the last day's messages and the pool of those that fitted no sub-topic."""
    known = SubTopic.objects.living().filter(encoder=active_encoder())
    if not known.exists():
        return {"proposed": 0}
    recent, earlier_ids = _recent_and_earlier(now)
    centres = list(known.values_list("centre", flat=True))
    earlier = load_encoded(earlier_ids, active_encoder())
    groups = find_emerging(recent.vectors, unpack(centres, len(centres)), earlier.vectors)
    groups = _without_continuations(recent, groups, now)
    proposed = int(groups.max(initial=UNASSIGNED)) + 1
    if proposed:
        _create(recent, groups, proposed, has_topics=known.exclude(topic=None).exists())
    _gather(recent, now)
    return {"proposed": proposed}


def _recent_and_earlier(now: datetime) -> tuple[Encoded, list[int]]:
    finished = Message.objects.filter(status=Message.Status.DONE).exclude(created_at__gt=now).order_by("-pk")
    since_run = Q(pk__gt=last_run()["last_id"])
    written = finished.filter(created_at__gt=now - RECENT).values_list("pk", flat=True)
    pool = finished.filter(since_run, memberships=None).values_list("pk", flat=True)
    recent_ids = set(sorted({*written[:MAX_RECENT], *pool[:MAX_RECENT]})[-MAX_RECENT:])
    wanted = int(np.clip(10 * len(recent_ids), *EARLIER_RANGE))
    latest = list(finished.values_list("pk", flat=True)[: wanted + len(recent_ids)])
    if len(latest) < 2 * len(recent_ids):  # An install this young has only its last run to compare with.
        recent_ids = set(finished.filter(since_run).values_list("pk", flat=True)[:MAX_RECENT])

    ids, texts, vectors = load_for_clustering(recent_ids)
    rows = [row for row, text in enumerate(texts) if not is_filler(text)]
    recent = Encoded([ids[row] for row in rows], [texts[row] for row in rows], vectors[rows])
    return recent, [pk for pk in latest if pk not in recent_ids]


def _without_continuations(recent: Encoded, groups: Indices, now: datetime) -> Indices:
    """A subject drifts as it grows. A group that partly sits in a sub-topic of the last days is more of that one."""
    emerged = Change.objects.filter(kind=Change.Kind.EMERGED, created_at__gt=now - STILL_GROWING)
    growing = SubTopic.objects.living().filter(changes__in=emerged).in_bulk()
    home_of = dict(Membership.objects.filter(subtopic__in=growing).values_list("message", "subtopic"))
    groups = groups.copy()
    for rows in members_of(groups):
        member_ids = [recent.ids[row] for row in rows]
        for pk, shared in Counter(home_of[pk] for pk in member_ids if pk in home_of).most_common(1):
            if shared >= CONTINUING_SHARE * len(rows):
                reassign(growing[pk].topic_id, dict.fromkeys(member_ids, pk))
                groups[rows] = UNASSIGNED
    return renumber(groups)


def _create(recent: Encoded, groups: Indices, count: int, *, has_topics: bool) -> None:
    # The other recent messages stand as one more cluster, so that each group's words are its own.
    portraits = portray(recent, np.where(groups == UNASSIGNED, count, groups))[:count]
    for number, portrait in enumerate(portraits):
        member_ids = [recent.ids[row] for row in np.flatnonzero(groups == number)]
        topics = Counter(labels[0] for labels in tagged_labels(member_ids, TOPIC).values()) if has_topics else None
        subtopic = SubTopic(topic_id=topics.most_common(1)[0][0] if topics else None)
        with transaction.atomic():
            portrait.save_as(subtopic)
            subtopic.changes.create(kind=Change.Kind.EMERGED)
            reassign(subtopic.topic_id, dict.fromkeys(member_ids, subtopic.pk))
            mark_typical(subtopic.pk, portrait.typical_ids)
            state.touch(SUBTOPICS)


def _gather(recent: Encoded, now: datetime) -> None:
    """The topic model has never seen a new subject and scatters it, so a young sub-topic draws from every topic."""
    subtopics = list(SubTopic.objects.living().filter(encoder=active_encoder()))
    emerged = Change.objects.filter(kind=Change.Kind.EMERGED, created_at__gt=now - RECENT)
    young = set(emerged.values_list("subtopic", flat=True))
    if not young or not recent.ids:
        return
    centres = unpack((subtopic.centre for subtopic in subtopics), len(subtopics))
    floors = np.array([subtopic.floor for subtopic in subtopics], dtype=np.float32)
    nearest, _ = nearest_cluster(recent.vectors, centres, floors)
    for number, subtopic in enumerate(subtopics):
        if subtopic.pk in young:
            members = set(Membership.objects.filter(subtopic=subtopic).values_list("message", flat=True))
            near = {recent.ids[row] for row in np.flatnonzero(nearest == number)}
            reassign(subtopic.topic_id, dict.fromkeys(near - members, subtopic.pk))
