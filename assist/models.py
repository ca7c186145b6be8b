from django.db import models

from crawler.models import MAX_URL_LENGTH, Article
from feedback.models import Message


class Suggestion(models.Model):
    message = models.ForeignKey(Message, models.CASCADE, related_name="suggestions", db_index=False)
    rank = models.PositiveSmallIntegerField()  # 0 is the best.
    article = models.ForeignKey(Article, models.CASCADE, related_name="suggestions")
    passage = models.PositiveSmallIntegerField()  # A position in the article's passages.
    score = models.FloatField()
    confident = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "rank"], name="one_suggestion_per_rank")]

    def __str__(self) -> str:
        return f"{self.article} for message {self.message_id}"


class ArticleLink(models.Model):
    """An article that answered a message, or that an agent found not helpful for it."""

    message = models.ForeignKey(Message, models.CASCADE, related_name="links", db_index=False)
    # An id or an address rather than a foreign key, since history is often imported before the articles are.
    article = models.CharField(max_length=MAX_URL_LENGTH)
    helpful = models.BooleanField(default=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["message", "article"], name="one_link")]

    def __str__(self) -> str:
        return f"{self.article} for message {self.message_id}"
