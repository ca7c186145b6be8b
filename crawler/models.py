from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse

from feedback.incoming import MAX_NAME_LENGTH

MAX_URL_LENGTH = 2000
WEB_ADDRESS = RegexValidator(r"(?i)^https?://[^\s/]+\S*\Z", "Enter an address that starts with http:// or https://.")


class HelpSite(models.Model):
    url = models.CharField("address", max_length=MAX_URL_LENGTH, unique=True, validators=[WEB_ADDRESS])
    refresh = models.BooleanField("crawl it every night", default=True)
    is_sample = models.BooleanField(default=False, editable=False)

    def __str__(self) -> str:
        return self.url

    def clean(self) -> None:
        from crawler.spider.addresses import absolute

        if not absolute(self.url, self.url):
            raise ValidationError({"url": "Give it like https://help.example.com/, without a user name or password."})


class CrawledPage(models.Model):
    """What the next crawl needs in place of a page that has not changed."""

    site = models.ForeignKey(HelpSite, models.CASCADE, related_name="pages")
    url = models.TextField()
    known = models.JSONField()

    def __str__(self) -> str:
        return self.url


class Crawl(models.Model):
    """A crawl's report."""

    site = models.ForeignKey(HelpSite, models.CASCADE, related_name="crawls")
    finished_at = models.DateTimeField(auto_now_add=True)
    complete = models.BooleanField("saw the whole site")
    reason = models.TextField(blank=True)
    counts = models.JSONField(default=dict)
    entries = models.JSONField(default=list)  # [outcome, address, why] for all but unchanged articles.

    def __str__(self) -> str:
        return f"Crawl of {self.site}"

    def get_absolute_url(self) -> str:
        return reverse("admin:crawler_crawl_change", args=[self.pk])

    @property
    def outcome(self) -> str:
        changes = "{added} added, {changed} changed, {removed} removed, {skipped} skipped.".format(**self.counts)
        return f"{changes} {self.reason}".strip()


class Article(models.Model):
    """An issue in the library: a help article, or one question of a FAQ page."""

    key = models.CharField("id", max_length=MAX_NAME_LENGTH, unique=True)
    title = models.CharField(max_length=500)
    text = models.TextField(blank=True)
    url = models.CharField("address", max_length=MAX_URL_LENGTH, blank=True, db_index=True, validators=[WEB_ADDRESS])
    site = models.ForeignKey(HelpSite, models.CASCADE, null=True, blank=True, editable=False, related_name="articles")
    page_url = models.TextField(blank=True, editable=False)
    listed = models.BooleanField("suggest it", default=True)
    # An article that leaves its site is kept, so that it has its id and history again if it comes back.
    gone = models.BooleanField("removed from its site", default=False, editable=False)
    passages = models.JSONField(default=list, editable=False)
    updated_at = models.DateTimeField("updated", auto_now=True)

    def __str__(self) -> str:
        return self.title


class ArticleEmbedding(models.Model):
    """The vectors of an article's title and passages."""

    article = models.ForeignKey(Article, models.CASCADE, related_name="embeddings", db_index=False)
    encoder = models.CharField(max_length=255)
    rows = models.PositiveIntegerField()
    vectors = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["article", "encoder"], name="one_article_encoding")]

    def __str__(self) -> str:
        return f"Vectors of article {self.article_id}"
