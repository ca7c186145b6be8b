"""What customers wrote about, what is new and what is getting worse."""

from assist.conditions import lead_tags
from feedback.cleaning import FOREIGN
from insights.cohorts import ids_of
from insights.figures import Count, Figures, Tally, Timeframe, also
from insights.groups import by_label, by_subtopic, list_subtopics
from insights.movers import Movers, find_movers
from insights.periods import EVER
from intents.models import INTENT, TOPIC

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
    scope = tally.scope
    intents, _ = by_label(tally, INTENT)
    topics, _ = by_label(tally, TOPIC)
    subtopics = by_subtopic(tally, list_subtopics())
    leads = tally.group(ids_of(lead_tags().filter(message__id__range=tally.id_range)), "Leads", "&lead=true")
    foreign = scope.messages.filter(reason=FOREIGN).count()
    return Overview(
        **tally.timeframe,
        total=tally.figures(tally.everything("Messages")),
        intents=[tally.figures(group) for group in intents],
        topics=[tally.figures(group) for group in topics],
        largest_subtopics=[tally.figures(group) for group in subtopics[:LARGEST_SUBTOPICS]],
        movers=find_movers(tally, subtopics),
        leads=tally.figures(leads),
        latest_leads=tally.now.cohort.part(leads.now).newest_first()[:LATEST_LEADS].tolist(),
        other_languages=Count(count=foreign, query=scope.query() + also("reason", FOREIGN)),
        undated=Count(
            count=scope.at_any_time.filter(created_at=None).count(), query=scope.query(EVER) + also("without", "date")
        ),
    )
