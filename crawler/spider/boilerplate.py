"""Remove what surrounds an article: notices, menus, banners, feedback widgets."""

import re

from lxml import etree
from lxml.html import HtmlElement

from crawler.spider.text import HEADINGS, NEVER_TEXT, Size, blank, measure, slug, text_of

FURNITURE_TAGS = {"nav", "footer", "aside", "dialog", "noscript", "menu"}
FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "complementary", "menu"}
FURNITURE_NAME = re.compile(
    r"\b(nav|navbar|navigation|menu|sidebar|side bar|footer|masthead|topbar|breadcrumbs?|toc|table of contents"
    r"|pagination|pager|share|sharing|social|related|relatives|comments|votes?|rating|feedback|reactions?"
    r"|newsletter|subscribe|promo|advert\w*|ads|banner|announcement|modal|popup|skip|sr only|screen reader"
    r"|visually ?hidden|visibility hidden|headerlink|hash link|byline|author|(article|post|entry) meta)\b"
)
# Inside the author's own text, a "banner" or an <aside> is a warning and a "menu" is the name of one.
AUTHORED_FURNITURE_NAME = re.compile(r"\b(toc|table of contents|headerlink|hash link|sr only|visually ?hidden)\b")
NOTICE_NAME = re.compile(r"cookie|consent|gdpr|onetrust|didomi|usercentrics|\bcc (window|banner)\b")
NOTICE_OPENING = re.compile(r"\b(we|this (web)?site|our (web)?site) (\w+ )?uses? (\w+ ){0,2}cookies", re.I)
NOTICE_BUTTON = re.compile(r"(i )?(accept|agree|allow|got it|ok|okay|reject|decline|akzept|acept|alle )", re.I)
MAX_NOTICE_LENGTH = 800
WIDGET_LINE = re.compile(
    r"(was|is) this \w* ?(helpful|useful)\??( yes no)?|did (this|that) (answer your question|help|solve \w+ \w+)\??"
    r"|did you find (it|this \w* ?) ?(helpful|useful)\??( yes no)?|\d+ out of \d+ found this helpful"
    r"|(still need help|have more questions)\?( contact us| submit a request)*|edit this page|edit on github"
    r"|skip to (main )?content|(back|return) to top|table of contents|on this page"
    r"|(last )?updated:? .{0,25}(ago|\d{4})",
    re.I,
)
MAX_LABEL_LENGTH = 80
RELATED_HEADING = re.compile(r"(related|similar|recently viewed|recommended)( \w+)?:?|see also:?", re.I)
LAYOUT_TAGS = {"html", "body", "main"}
CODE_TAGS = {"pre", "code"}


def remove_notices(root: HtmlElement) -> None:
    """Notices go first and whatever their size, so that one can never be taken for the article."""
    for element in list(root.iter(*NEVER_TEXT)):
        blank(element)
    sizes = measure(root)
    holders = {
        parent for element in root.iter("main", "article", "h1") for parent in (element, *element.iterancestors())
    }
    notices = [
        element
        for element in root.iter("div", "section", "aside", "p", "form", "dialog", "span")
        if element not in holders and NOTICE_NAME.search(names_of(element)) and not in_article(element)
    ]
    for button in root.iter("button", "a", "input"):
        label = button.get("value", "") if button.tag == "input" else button.text_content().strip()
        if len(label) < MAX_LABEL_LENGTH / 3 and NOTICE_BUTTON.match(label):
            for box in button.iterancestors():
                if sizes[box].text > MAX_NOTICE_LENGTH or box.tag in LAYOUT_TAGS or in_article(box):
                    break
                if "cookie" in box.text_content().lower().replace(label.lower(), ""):
                    if box not in holders or NOTICE_NAME.search(names_of(box)):
                        notices.append(box)
                    break
    if not any("cookie" in heading.text_content().lower() for heading in root.iter("h1")):
        notices += [
            element
            for element in root.iter("p", "div")
            if element not in holders and sizes[element].text < MAX_NOTICE_LENGTH
            if NOTICE_OPENING.match((element.text or "").strip()) and not in_article(element)
        ]
    for notice in notices:
        blank(notice)


def in_article(element: HtmlElement) -> bool:
    return next(element.iterancestors("article"), None) is not None


def remove_furniture(root: HtmlElement, authored: HtmlElement | None) -> None:
    """`authored` is the element that the site itself marks as the article's body, if it marks one."""
    sizes = measure(root)
    anchors = [authored] if authored is not None else root.xpath("//main | //*[@role='main']")
    protected = {element for anchor in anchors for element in (anchor, *anchor.iterancestors())}
    inside = set() if authored is None else set(authored.iter())
    titled = {parent for heading in root.iter("h1") if not sizes[heading].linked for parent in heading.iterancestors()}
    furniture = []
    walker = etree.iterwalk(root, events=("start",))
    for _, element in walker:
        if element.tag in CODE_TAGS:
            walker.skip_subtree()
        elif element in protected or element.tag in LAYOUT_TAGS:
            continue
        elif is_widget(element, sizes[element]) or (
            is_furniture(element, authored=element in inside)
            and not is_content(element, sizes[element], sizes[root], titled=element in titled)
        ):
            furniture.append(element)
            walker.skip_subtree()
    for element in furniture:
        blank(element)


def is_content(element: HtmlElement, size: Size, page: Size, *, titled: bool) -> bool:
    """Layout wrappers have names such as "with-sidebar", and some sites put the article in an <aside>."""
    if element.tag in ("nav", "footer", "noscript", "dialog") or size.linked > size.prose:
        return titled and element.tag == "div"
    has_heading = next(element.iter(*HEADINGS), None) is not None
    return (
        titled
        or (size.prose > page.prose / 2 and size.prose > page.linked / 2 and has_heading)
        or size.prose > max(page.prose * 0.8, MAX_NOTICE_LENGTH)
    )


def is_furniture(element: HtmlElement, *, authored: bool) -> bool:
    if authored:
        return element.tag == "nav" or bool(AUTHORED_FURNITURE_NAME.search(names_of(element)))
    if element.tag == "header":
        return next(element.iterancestors("article", "main", "section"), None) is None
    if element.tag in FURNITURE_TAGS or element.get("role") in FURNITURE_ROLES:
        return True
    return element.tag not in HEADINGS and bool(FURNITURE_NAME.search(names_of(element)))


def is_widget(element: HtmlElement, size: Size) -> bool:
    if not 0 < size.text < MAX_LABEL_LENGTH:
        return False
    text = " ".join(element.text_content().split())
    if element.tag == "a" and element.get("href", "").startswith("#") and text in ("#", "¶", "§", "🔗"):
        return True
    if element.tag == "button":
        # A button inside a sentence is part of an instruction, and one that opens a panel is its heading.
        named_in_text = element.getparent().tag in ("p", "li", "td", "dt", "summary", *HEADINGS)
        return not (named_in_text or text.endswith("?") or element.get("aria-expanded"))
    return bool(WIDGET_LINE.fullmatch(text))


def remove_related(content: HtmlElement) -> None:
    """Drop a "Related articles" heading and the links under it."""
    sizes = measure(content)
    for heading in [heading for heading in content.iter(*HEADINGS) if RELATED_HEADING.fullmatch(text_of(heading))]:
        for sibling in heading.itersiblings():
            if sibling.tag in HEADINGS or sizes[sibling].prose > sizes[sibling].linked:
                break
            blank(sibling)
        blank(heading)


def names_of(element: HtmlElement) -> str:
    """The words of an element's class and id, less those that describe its topic, state or styling."""
    names = [name for name in element.get("class", "").split() if not re.match(r"(tag|category|has|no)-|.*[:\[]", name)]
    identifier = element.get("id", "")
    heading = next(element.iterchildren(*HEADINGS), None)
    # Documentation generators name a section after its heading, such as "Cookies" or "Sharing".
    if identifier and (heading is None or slug(identifier) != slug(text_of(heading))):
        names.append(identifier)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", " ".join(names)).lower()
