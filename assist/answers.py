"""Which messages the library has no answer for."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from assist.models import ArticleLink, Suggestion
from crawler.models import Article
from intents.models import INTENT, Tag

NOT_QUESTIONS = ("feedback", "other")


def links_to(articles: QuerySet[Article]) -> QuerySet[ArticleLink]:
    return ArticleLink.objects.filter(Q(article__in=articles.values("key")) | Q(article__in=articles.values("url")))


def unanswered() -> Q:
    """A question for which no agent used an article, and none is suggested with confidence and left standing."""
    used = links_to(Article.objects.filter(listed=True)).filter(message=OuterRef("pk"), helpful=True)
    rejected = ArticleLink.objects.filter(message=OuterRef("message"), article=OuterRef("article__key"), helpful=False)
    confident = Suggestion.objects.filter(~Exists(rejected), message=OuterRef("pk"), confident=True)
    remark = Tag.objects.filter(
        message=OuterRef("pk"), label__label_set__name=INTENT, label__shipped_as__in=NOT_QUESTIONS, confident=True
    )
    return Q(~Exists(confident), ~Exists(used), ~Exists(remark))
