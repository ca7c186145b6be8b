"""Remove cookie notices, without harming an article about cookies."""

import re
from collections.abc import Iterator

from lxml.html import HtmlElement

from crawler.spider.text import HEADINGS, Size, blank, is_inside, leads_away, measure, names_of, text_of, with_ancestors

NOTICE_NAME = re.compile(
    r"(cookies?|consent|gdpr) ?(banner|notice|notification|bar|popup|dialog|modal|consent|law|warning|message|wall)"
    r"|onetrust|didomi|usercentrics|cookiebot|\bcc (window|banner)\b"
)
TOPIC_NAME = re.compile(r"cookie|consent|gdpr")  # A notice outside the content, but a topic inside it.
NOTICE_WORDING = re.compile(
    r"\b(we|site|website) (\w+ )?uses? (\w+ ){0,2}cookies|\buse of cookies"
    r"|\b(verwende[nt]|nutz(en|t)|utilis\w{1,3}|utiliz\w{1,5}|usa(mos)?|gebruik\w{1,2}) (\w+ )?cookies",
    re.I,
)
NOTICE_BUTTON = re.compile(r"(i )?(accept|agree|allow|got it|ok\b|okay|reject|decline|akzept|acept|aceit)", re.I)
MAX_NOTICE_LENGTH = 800
MAX_BUTTON_LENGTH = 25


def remove_notices(root: HtmlElement) -> None:
    """Notices go before anything is measured, so that one is never taken for the article of an empty page."""
    sizes = measure(root)
    landmarks = with_ancestors(root.iter("main", "article", "body"))
    titled = with_ancestors(root.iter("h1"))
    notices = []
    for element in root.iter("div", "section", "aside", "p", "form", "span"):
        names = names_of(element)
        named_notice = bool(NOTICE_NAME.search(names))
        if element in landmarks or not (named_notice or TOPIC_NAME.search(names)):
            continue
        if element in titled:  # Either a notice with its own <h1>, or a wrapper such as "page cookie-bar-open".
            is_notice = sizes[element].text < MAX_NOTICE_LENGTH and has_wording(element)
        else:
            is_notice = named_notice or not is_inside(element, "article", "main") or has_wording(element)
        if is_notice:
            notices.append(element)
    notices.extend(unnamed_notices(root, sizes, landmarks | titled))
    for notice in notices:
        blank(notice)


def unnamed_notices(
    root: HtmlElement, sizes: dict[HtmlElement, Size], holders: set[HtmlElement]
) -> Iterator[HtmlElement]:
    """Small boxes outside any <article> that say what a notice says, or ask for consent with a button."""
    waiting = [root]
    while waiting:
        box = waiting.pop()
        if box.tag == "article":
            continue
        if box in holders or sizes[box].text > MAX_NOTICE_LENGTH:
            waiting.extend(box)
        elif "cookie" in box.text_content().lower() and (asks_consent(box) or (has_wording(box) and stands_alone(box))):
            yield box


def has_wording(box: HtmlElement) -> bool:
    return bool(NOTICE_WORDING.search(text_of(box)))


def asks_consent(box: HtmlElement) -> bool:
    for button in box.iter("button", "a"):
        if leads_away(button) or is_inside(button, "li"):  # In a list, it is a step that says to press "OK".
            continue
        label = button.text_content().strip()
        if len(label) < MAX_BUTTON_LENGTH and NOTICE_BUTTON.match(label):
            return True
    return False


def stands_alone(box: HtmlElement) -> bool:
    """A privacy policy says "we use cookies" too, but under a heading or among other paragraphs."""
    if box.tag in ("div", "aside") and box.getparent().tag == "body":
        return True
    previous = box.getprevious()
    follows_text = previous is not None and previous.tag in ("p", "ul", "ol", *HEADINGS)
    return box.tag in ("div", "aside", "p") and not follows_text
