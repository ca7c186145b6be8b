"""Tell a page that points at articles from a page that is one."""

from lxml.html import HtmlElement

from crawler.spider.text import BLOCKS, HEADINGS, Size, leads_away, measure

MAX_ENTRY_LENGTH = 400  # A linked title with its teaser.
MAX_INTRODUCTION_LENGTH = 250  # What a category page says for itself.
MAX_LONG_INTRODUCTION_LENGTH = 800
MAX_LONG_INTRODUCTION_SHARE = 0.2
MAX_AUTHORED_INTRODUCTION_LENGTH = 40  # The site calls the page an article, so only bare links make it a listing.


def is_listing(content: HtmlElement, *, authored: bool) -> bool:
    sizes = measure(content)
    entries = listed = headings = 0
    waiting = [content]
    while waiting:
        element = waiting.pop()
        if element is not content and is_entry(element, sizes):
            entries += sum(map(leads_away, element.iter("a")))
            listed += sizes[element].text
        elif element.tag in HEADINGS:
            headings += sizes[element].text
        else:
            waiting.extend(element)
    own = sizes[content].text - listed - headings
    if not entries:
        return False
    if authored or entries == 1:
        return own < MAX_AUTHORED_INTRODUCTION_LENGTH
    if own < MAX_INTRODUCTION_LENGTH:
        return own < 2 * listed if entries > 2 else own < max(listed, MAX_AUTHORED_INTRODUCTION_LENGTH)
    return own < MAX_LONG_INTRODUCTION_LENGTH and own < MAX_LONG_INTRODUCTION_SHARE * sizes[content].text


def is_entry(element: HtmlElement, sizes: dict[HtmlElement, Size]) -> bool:
    """A link that stands alone, or one of several cards that each lead to a page."""
    size = sizes[element]
    if not size.linked:
        return False
    if element.tag == "a":
        parent = element.getparent()
        return not (parent.text or "").strip() and not (element.tail or "").strip(" \n\t|·,")
    if element.tag not in BLOCKS:
        return False
    if size.prose < size.linked / 4:
        return True
    neighbours = (element.getprevious(), element.getnext())
    twins = [other for other in neighbours if other is not None and other.tag == element.tag]
    return is_card(element, sizes) and any(is_card(twin, sizes) for twin in twins)


def is_card(element: HtmlElement, sizes: dict[HtmlElement, Size]) -> bool:
    if sizes[element].text > MAX_ENTRY_LENGTH or not sizes[element].linked:
        return False
    if element.tag != "li" and next(element.iter(*HEADINGS), None) is not None and "?" not in element.text_content():
        last = [child for child in element if sizes[child].text][-1:]
        if last and not sizes[last[0]].prose:
            return True  # A heading, a teaser and "Read more".
    return opens_with_link(element, sizes)


def opens_with_link(element: HtmlElement, sizes: dict[HtmlElement, Size]) -> bool:
    while not leads_away(element):
        if (element.text or "").strip():
            return False
        opening = next((child for child in element if sizes[child].text or (child.tail or "").strip()), None)
        if opening is None or not sizes[opening].text:
            return False
        element = opening
    return True
