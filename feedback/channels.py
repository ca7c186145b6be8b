"""One name for each kind of channel, however a file or a sender spells it."""

import unicodedata

from feedback.incoming import MAX_NAME_LENGTH

NPS = "nps"

_SPELLINGS = {
    "store review": """store review, review, app review, app store, app store review, apple app store, ios app store,
        google play, google play store, google play review, play store, play store review""",
    "survey": "survey, survey response, questionnaire, csat, csat survey",
    NPS: "nps, nps survey, net promoter, net promoter score",
    "ticket": "ticket, support ticket, support, helpdesk, helpdesk ticket, case",
    "social": """social, social media, social network, twitter, tweet, x, facebook, instagram, linkedin, reddit,
        tiktok, youtube""",
}
CHANNELS = tuple(_SPELLINGS)


def _bare(spelling: str) -> str:
    return "".join(filter(str.isalnum, spelling.casefold())).removesuffix("s")


_CHANNEL_OF = {_bare(spelling): channel for channel, listed in _SPELLINGS.items() for spelling in listed.split(",")}


def fold_channel(spelling: str) -> str:
    """Any other channel, such as "chat", stays as it is written."""
    spelling = unicodedata.normalize("NFKC", spelling)[:MAX_NAME_LENGTH]
    return _CHANNEL_OF.get(_bare(spelling), spelling)
