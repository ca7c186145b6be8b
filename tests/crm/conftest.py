import copy

import pytest
from django.core.management.color import no_style
from django.db import connection

pytest.register_assert_rewrite("tests.crm.contract", "tests.crm.desk")

from core.models import State  # noqa: E402
from crawler.models import Article, ArticleEmbedding  # noqa: E402
from intents.models import Label, LabelSet, TrainedModel  # noqa: E402
from tests.crm.fake import Receiver  # noqa: E402
from tests.helpers import add_articles, ingest, run, topics_file  # noqa: E402

LEARNED = (LabelSet, Label, TrainedModel, State, Article, ArticleEmbedding)


@pytest.fixture(scope="session")
def learned_rows():
    return {}


@pytest.fixture
def trained(voc, learned_rows):
    """An install that knows the topics billing and delivery, and has articles for them. It is trained once."""
    if not learned_rows:
        ingest(topics_file(), label_set="topic")
        run("train", "topic")
        add_articles()
        learned_rows.update({model: list(model.objects.all()) for model in LEARNED})
        return
    for model, rows in learned_rows.items():
        model.objects.all().delete()
        model.objects.bulk_create(copy.deepcopy(rows))
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), LEARNED):
            cursor.execute(statement)


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening
