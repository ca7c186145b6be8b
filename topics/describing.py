"""Give clusters their names, keywords and centres."""

from collections import Counter
from functools import partial
from typing import NamedTuple

from core import state
from crawler.library import LIBRARY, load_library
from feedback.vectors import Encoded, active_encoder, encode, pack
from learn.arrays import Indices
from learn.pshti import UNASSIGNED
from learn.pshti.mapping import issue_of_cluster
from learn.pshti.naming import Description, describe
from topics.models import SubTopic

LEADING_WORDS = 3


class Portrait(NamedTuple):
    name: str
    article_id: int | None
    typical_ids: list[int]
    description: Description

    def save_as(self, subtopic: SubTopic) -> None:
        if not (subtopic.renamed or self._may_keep_phrase(subtopic)):
            subtopic.name = self.name
        subtopic.article_id, subtopic.keywords = self.article_id, self.description.keywords
        subtopic.encoder = active_encoder()
        subtopic.centre, subtopic.floor = pack(self.description.centre), self.description.floor
        subtopic.save()

    def _may_keep_phrase(self, subtopic: SubTopic) -> bool:
        """A few more messages can favour other wording, so a name stays while it says what the sub-topic is about."""
        both_are_phrases = (
            self.name == self.description.phrase and not subtopic.article_id and " / " not in subtopic.name
        )
        return both_are_phrases and any(
            word in subtopic.name.lower() for word in self.description.keywords[:LEADING_WORDS]
        )


def portray(messages: Encoded, clusters: Indices, *, by_top_words: bool = False) -> list[Portrait]:
    """A cluster is named by the article that matches it, or else by a phrase or, as in the paper, its top words."""
    encoder = active_encoder()
    descriptions = describe(messages.texts, messages.vectors, clusters, partial(encode, encoder=encoder))
    library = load_library(encoder, state.get(LIBRARY))
    keyword_vectors = encode([" ".join(description.keywords) for description in descriptions], encoder)

    documents: dict[int, int] = {}
    for number, _ in Counter(clusters[clusters != UNASSIGNED].tolist()).most_common():
        members = messages.vectors[clusters == number]
        document = issue_of_cluster(members, keyword_vectors[number], library.index.title_vectors)
        if document is not None and document not in documents.values():  # Of two that match, the larger has it.
            documents[number] = document

    portraits = []
    for number, description in enumerate(descriptions):
        name, article_id = description.phrase, None
        if number in documents:
            name, article_id = library.titles[documents[number]], library.article_ids[documents[number]]
        elif by_top_words and description.keywords:
            name = " / ".join(description.keywords)
        portraits.append(Portrait(name, article_id, [messages.ids[row] for row in description.typical], description))
    return portraits
