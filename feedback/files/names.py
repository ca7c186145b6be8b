"""What helpdesks, app stores and survey tools call their columns."""

import re

_PUNCTUATION = re.compile(r"[\W_]+")


def key(name: str) -> str:
    """A column's name without case, spaces and punctuation."""
    return _PUNCTUATION.sub("", name).casefold()


def _names(listed: str) -> tuple[str, ...]:
    return tuple(key(name) for name in listed.split(","))


# For each part of a message: its documented name, then the usual ones, likeliest first.
USUAL_NAMES = {
    "text": _names(
        """text, review text, review body, review content, feedback text, message text, message body, comment text,
        comment body, ticket description, ticket body, customer feedback, customer message, customer comment,
        consumer complaint narrative, verbatim, full text, tweet text, body, content, review, message, description,
        comment, comments, feedback, tweet, utterance, sentence, complaint, nps comment, open-ended response"""
    ),
    "subject": _names("subject, ticket subject, review title, review headline, title, headline, summary"),
    "id": _names(
        """id, ticket id, review id, response id, respondent id, feedback id, message id, conversation id, case id,
        tweet id, comment id, complaint id, submission id, item id, ticket number, case number, issue key, uuid"""
    ),
    "created_at": _names(
        """created at, created, created date, created time, created on, date created, creation date, date submitted,
        submitted at, submitted, submit date, submission date, review submit date and time, review date, start date,
        recorded date, response date, date received, received at, opened at, date/time opened, date opened, posted at,
        published at, tweet created, timestamp, date time, date, at, time, datum, fecha"""
    ),
    "channel": _names("channel, ticket channel, via channel, via, case origin"),
    # Names and e-mail addresses are left for a person to choose.
    "customer": _names("customer, customer id, requester id, contact id, user id, author id"),
    "rating": _names(
        """rating, star rating, stars, review rating, overall rating, score, nps, nps score, csat, csat score,
        satisfaction rating, satisfaction score, customer satisfaction rating"""
    ),
    "solved": _names("solved, is solved, resolved, is resolved, closed, is closed, ticket status, status, state"),
    "resolved_at": _names(
        """resolved at, solved at, resolved time, resolved date, resolution date, date resolved, closed at, closed time,
        closed date, date closed, date/time closed, resolved"""
    ),
    "article_ids": _names("article ids, article id"),
    "rater": _names("rater, annotator, labeller, labeler"),
    "labels": _names("labels, label"),
}
KNOWN_NAMES = frozenset(name for names in USUAL_NAMES.values() for name in names)
