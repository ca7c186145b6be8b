"""What customers wrote about, what is new and what is getting worse."""

import numpy as np

from assist import conditions
from feedback.cleaning import FOREIGN
from feedback.mirrors import code_of
from insights.figures import Count, Figures, Timeframe, also, count_of
from insights.groups import by_label, by_subtopic, list_subtopics
from insights.movers import Movers, find_movers
from insights.periods import EVER
from insights.tally import Tally
from intents.models import INTENT, TOPIC
from learn.arrays import largest_first
from topics.models import SubTopic

LARGEST_SUBTOPICS = 10
LATEST_LEADS = 5


class Overview(Timeframe):
    total: Figures
    intents: list[Figures]
    topics: list[Figures]
    largest_subtopics: list[Figures]
    movers: Movers
    leads: Figures
    latest_leads: list[int]
    other_languages: Count
    undated: Count


def overview_of(tally: Tally) -> Overview:
    scope, messages = tally.scope, tally.ledger.messages
    total = tally.everything("Messages")
    intents, topics = by_label(tally, INTENT, TOPIC)
    subtopics = by_subtopic(tally, (one for one in list_subtopics() if one.status == SubTopic.Status.ACTIVE))
    leads = conditions.leads(tally.ledger)
    lead_rows = np.flatnonzero(leads & scope.messages)
    foreign = scope.messages & (messages.reason == code_of(FOREIGN))
    undated = scope.at_any_time & conditions.without(tally.ledger, "date")
    return Overview(
        **tally.timeframe,
        total=tally.figures(total),
        intents=[tally.figures(group) for group in intents],
        topics=[tally.figures(group) for group in topics],
        largest_subtopics=[tally.figures(group) for group in subtopics[:LARGEST_SUBTOPICS]],
        movers=find_movers(tally, subtopics, total),
        leads=tally.figures(tally.group(leads, "Leads", "&lead=true")),
        latest_leads=messages.id[lead_rows[largest_first(messages.written[lead_rows], LATEST_LEADS)]].tolist(),
        other_languages=count_of(foreign, scope.query() + also("reason", FOREIGN)),
        undated=count_of(undated, scope.query(EVER) + also("without", "date")),
    )
