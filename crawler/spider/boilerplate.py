"""Remove what surrounds an article: menus, banners, feedback widgets, related links."""

import re

from lxml import etree
from lxml.html import HtmlElement

from crawler.spider.text import (
    BLOCKS,
    HEADINGS,
    Size,
    blank,
    is_inside,
    leads_away,
    measure,
    names_of,
    text_of,
    with_ancestors,
)

NEVER_CONTENT_TAGS = {"nav", "footer", "dialog", "noscript"}
FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "complementary", "menu"}
FURNITURE_NAME = re.compile(
    r"\b(nav|navbar|navigation|menu|side ?bar|footer|masthead|topbar|(site|page top|app|global) header|breadcrumbs?"
    r"|pagination|pager|share|sharing|social|related|relatives|comments|votes?|rating|feedback|reactions?|copyright"
    r"|newsletter|subscribe|promo|advert\w*|ads|banner|announcement|modal|popup|skip|byline|author"
    r"|(article|post|entry) meta)\b"
)
# Inside the author's own text a "banner" is a warning and a "menu" is the name of one, so fewer names count there.
ALWAYS_FURNITURE_NAME = re.compile(
    r"\b(toc|table of contents|headerlink|hash link|sr only|screen reader|visually ?hidden|visibility hidden"
    r"|related (articles|posts)|material (icons|symbols)|linenos)\b"
)
CALLOUT_NAME = re.compile(r"\b(note|tip|warning|caution|danger|important|callout|admonition|footnote)\b")
WIDGET_LINE = re.compile(
    r"(was|is) this \w* ?(helpful|useful)\??( ?yes ?no)?|did (this|that) (answer your question|help|solve \w+ \w+)\??"
    r"|did you find (it|this \w* ?) ?(helpful|useful)\??( ?yes ?no)?|\d+ out of \d+ found this helpful"
    r"|(still need help|have more questions)\?( contact us| submit a request)*|edit this page|edit on github"
    r"|skip to (main )?content|(back|return) to top|table of contents|on this page|(copyright )?©.*"
    r"|(last )?updated:? .{0,25}(ago|\d{4})",
    re.I,
)
RELATED_HEADING = re.compile(r"(related|similar|recently viewed|recommended)( \w+)?:?|see also:?", re.I)
SENTENCE_TAGS = {"p", "li", "td", "dt", "dd", "summary", *HEADINGS}
MAX_WIDGET_LENGTH = 80
MIN_UNTITLED_CONTENT_LENGTH = 800
MIN_MENU_LINKS = 3


def remove_furniture(root: HtmlElement, authored: HtmlElement | None) -> None:
    """`authored` is the element that the site itself marks as the article's body, if it marks one."""
    sizes = measure(root)
    anchors = [authored] if authored is not None else root.xpath("//main | //*[@role='main']")
    protected = with_ancestors([*anchors, *root.iter("body")])
    titled = with_ancestors(heading for heading in root.iter("h1") if not sizes[heading].linked)
    inside = set() if authored is None else set(authored.iter())
    furniture = []
    walker = etree.iterwalk(root, events=("start",))
    for _, element in walker:
        if element.tag in ("pre", "code"):
            walker.skip_subtree()
        elif element in protected or not sizes[element].text:
            continue
        elif is_widget(element, sizes[element]) or (
            is_furniture(element, authored=element in inside)
            and not is_content(element, sizes[element], sizes[root], titled=element in titled)
        ):
            furniture.append(element)
            walker.skip_subtree()
    for element in furniture:
        blank(element)


def is_furniture(element: HtmlElement, *, authored: bool) -> bool:
    names = names_of(element)
    if element.tag == "nav" or ALWAYS_FURNITURE_NAME.search(names):
        return True
    if authored or element.tag in HEADINGS or in_sentence(element) or CALLOUT_NAME.search(names):
        return False
    if element.tag == "header" and not is_inside(element, "article", "main", "section"):
        return True
    if element.tag in NEVER_CONTENT_TAGS or element.tag == "aside" or element.get("role") in FURNITURE_ROLES:
        return True
    return bool(FURNITURE_NAME.search(names))


def is_content(element: HtmlElement, size: Size, page: Size, *, titled: bool) -> bool:
    """Layout wrappers have names such as "with-sidebar", and some sites put the article in an <aside>."""
    if element.tag in NEVER_CONTENT_TAGS:
        return False
    if size.linked > size.prose:
        return titled and element.tag == "div"
    if titled:
        return True
    if next(element.iter(*HEADINGS), None) is not None:
        return size.prose > max(page.prose, page.linked) / 2
    return size.prose > max(page.prose * 0.8, MIN_UNTITLED_CONTENT_LENGTH)


def in_sentence(element: HtmlElement) -> bool:
    parent = element.getparent()
    return element.tag not in BLOCKS and parent is not None and parent.tag in SENTENCE_TAGS


def is_widget(element: HtmlElement, size: Size) -> bool:
    if size.text >= MAX_WIDGET_LENGTH:
        return False
    text = " ".join(element.text_content().split())
    if element.tag == "a" and element.get("href", "").startswith("#") and text in ("#", "¶", "§", "🔗"):
        return True
    if element.tag == "button":
        # A button inside a sentence is part of an instruction, and one that opens a panel is its heading.
        return not (in_sentence(element) or "?" in text or element.get("aria-expanded"))
    return not in_sentence(element) and bool(WIDGET_LINE.fullmatch(text))


def remove_related(content: HtmlElement) -> None:
    """Drop a "Related articles" heading and the links under it."""
    sizes = measure(content)
    for heading in [heading for heading in content.iter(*HEADINGS) if RELATED_HEADING.fullmatch(text_of(heading))]:
        following = heading.getnext()
        if following is not None and sizes[following].prose > sizes[following].linked:
            continue  # Such as "Recommended settings".
        for sibling in heading.itersiblings():
            if sibling.tag in HEADINGS or sizes[sibling].prose > sizes[sibling].linked:
                break
            blank(sibling)
        blank(heading)


def remove_menus(content: HtmlElement, *, before: HtmlElement | None = None) -> None:
    """Drop blocks of bare links, which is all that gives a menu away on a page without <main> or <article>."""
    sizes = measure(content)
    title_holders = with_ancestors([content if before is None else before])
    menus = []
    walker = etree.iterwalk(content, events=("start",))
    for _, element in walker:
        if element is before:
            break
        if element not in title_holders and sizes[element].prose < sizes[element].linked / 4:
            walker.skip_subtree()
            if before is not None or sum(map(leads_away, element.iter("a"))) >= MIN_MENU_LINKS:
                menus.append(element)
    for menu in menus:
        blank(menu)
