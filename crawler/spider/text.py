"""Turn HTML into plain paragraphs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from lxml import etree, html
from lxml.html import HtmlElement

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = {
    *HEADINGS,
    *("address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "nav", "ol", "p", "pre"),
    *("section", "summary", "table", "tr", "ul"),
}
NEVER_TEXT = ("script", "style", "template", "svg", "iframe", "object", "video", "audio", "select", "textarea", "head")
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\u00ad\u200b\ufeff\ufffe\uffff\ue000-\uf8ff\ud800-\udfff]")
INCIDENTAL_CLASS = re.compile(r"(tag|category|has|no)-|.*[:\[/]")
LINE_BREAK = "\x00"  # Survives the collapsing of white space; no parsed text contains it.
WHITE_SPACE = " \t\r\n" + LINE_BREAK
SEPARATORS = {"br": LINE_BREAK, "td": " ", "th": " "}


@dataclass(frozen=True)
class Paragraph:
    text: str
    block: HtmlElement  # The nearest block around it.
    opener: HtmlElement  # The element that holds its first word.


class Size(NamedTuple):
    """Characters of text in an element, and how many of them are in links."""

    text: int
    linked: int

    @property
    def prose(self) -> int:
        return self.text - self.linked


def parse(markup: str) -> HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(INVISIBLE.sub("", markup).encode(), parser)
    return parse("<html></html>") if root is None else root  # An empty document has no root.


def simplify(root: HtmlElement) -> None:
    """Empty what is never text, and give the plain tag to whatever stands in for a heading or a <div>."""
    for element in list(root.iter(*NEVER_TEXT)):
        blank(element)
    for element in list(root.iter()):
        classes = element.get("class", "")
        level = "h" + element.get("aria-level", "2") if element.get("role") == "heading" else classes.partition(" ")[0]
        if element.tag in ("p", "div") and level in HEADINGS:
            element.tag = level
        elif "-" in element.tag and not is_inside(element, "p", "li", "td", "pre", "a", *HEADINGS):
            element.set("class", tidy(f"{classes} {element.tag}"))  # A component, such as <app-footer>.
            element.tag = "div"
        if element.tag in HEADINGS and (unclosed := next(element.iterancestors(*HEADINGS), None)) is not None:
            unclosed.tag = "div"


def tidy(text: str) -> str:
    return " ".join(INVISIBLE.sub("", text).split())


def text_of(element: HtmlElement) -> str:
    return " ".join(tidy(paragraph.text) for paragraph in paragraphs(element))


def blank(element: HtmlElement) -> None:
    """Remove an element's content. Unlike taking it out, this never copies the text around it."""
    element.clear(keep_tail=True)
    element.tag = "div" if element.tag in BLOCKS else "span"


def measure(root: HtmlElement) -> dict[HtmlElement, Size]:
    sizes: dict[HtmlElement, Size] = {}
    for element in reversed(list(root.iter())):
        text = len((element.text or "").strip())
        linked = 0
        for child in element:
            text += sizes[child].text + len((child.tail or "").strip())
            linked += sizes[child].linked
        sizes[element] = Size(text, text if leads_away(element) else linked)
    return sizes


def with_ancestors(elements: Iterable[HtmlElement]) -> set[HtmlElement]:
    found: set[HtmlElement] = set()
    for element in elements:
        while element is not None and element not in found:
            found.add(element)
            element = element.getparent()
    return found


def is_inside(element: HtmlElement, *tags: str) -> bool:
    return next(element.iterancestors(*tags), None) is not None


def names_of(element: HtmlElement) -> str:
    """The words of an element's class and id, less those that describe its topic, state or styling."""
    names = [name for name in element.get("class", "").split() if not INCIDENTAL_CLASS.match(name)]
    if identifier := element.get("id"):
        heading = next(element.iterchildren(*HEADINGS), None)
        # Documentation generators name a section after its heading, such as "Cookies" or "Sharing".
        if heading is None or slug(identifier).rstrip("-_0123456789") not in slug(heading.text_content()):
            names.append(identifier)
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", " ".join(names)).lower()


def leads_away(element: HtmlElement) -> bool:
    return bool(element.tag == "a" and not element.get("href", "#").startswith(("#", "mailto:", "tel:", "javascript:")))


def paragraphs(root: HtmlElement) -> list[Paragraph]:
    found: list[Paragraph] = []
    pieces: list[str] = []
    blocks = [root]
    opener: HtmlElement | None = None
    preformatted = 0

    def write(text: str | None, holder: HtmlElement) -> None:
        nonlocal opener
        if text:
            pieces.append(text)
            if opener is None and text.strip(WHITE_SPACE):
                opener = holder

    def end_paragraph() -> None:
        nonlocal opener
        if opener is not None and (text := lay_out("".join(pieces), preformatted=bool(preformatted))):
            found.append(Paragraph(text, blocks[-1], opener))
        pieces.clear()
        opener = None

    for event, element in etree.iterwalk(root, events=("start", "end")):
        if event == "start":
            if element.tag in BLOCKS:
                end_paragraph()
                blocks.append(element)
                preformatted += element.tag == "pre"
            write(SEPARATORS.get(element.tag), element)
            write(element.text, element)
        else:
            if element.tag in BLOCKS:
                end_paragraph()
                blocks.pop()
                preformatted -= element.tag == "pre"
            if element is not root:
                write(element.tail, element.getparent())
    end_paragraph()
    return found


def lay_out(text: str, *, preformatted: bool) -> str:
    if preformatted:
        lines = [INVISIBLE.sub("", line).rstrip() for line in text.replace(LINE_BREAK, "\n").splitlines()]
    else:
        lines = [tidy(line) for line in text.split(LINE_BREAK)]
    return "\n".join(filter(None, lines))


def join(found: list[Paragraph]) -> str:
    return "\n\n".join(paragraph.text for paragraph in found)


def prose_length(found: list[Paragraph]) -> int:
    return sum(len(paragraph.text) for paragraph in found if paragraph.block.tag not in HEADINGS)


def slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.casefold()))
