"""What each kind of job does. This is the one place that may join the apps' steps, since it stands above them all."""

from assist.suggestions import learn_links, refresh_suggestions
from core import jobs
from core.errors import Refusal
from core.jobs import Summary, Work
from crawler.crawling import crawl
from crawler.models import HelpSite
from feedback.models import Message
from intents.models import TOPIC
from intents.training import train
from topics.placement import follow_topics
from topics.runs import cluster
from workers import sample
from workers.encoders import change_encoder


def train_set(name: str, *, scheduled: bool = False) -> Summary:
    summary = train(name, scheduled=scheduled)
    if summary["label_set"] == TOPIC:
        follow_topics(Message.objects.all())
    return summary


def crawl_site(site_id: str) -> Summary:
    site = HelpSite.objects.filter(pk=int(site_id)).first()
    if site is None:
        raise Refusal("That help site has been deleted.")
    summary = crawl(site)
    if summary["added"] or summary["changed"] or summary["removed"]:
        jobs.run_now("suggest", refresh_suggestions)
    return summary


WORK: dict[str, Work] = {
    "train": train_set,
    "cluster": cluster,
    "crawl": crawl_site,
    "suggest": refresh_suggestions,
    "learn_links": learn_links,
    "change_encoder": change_encoder,
    "load_sample": sample.load,
    "remove_sample": sample.remove,
}
