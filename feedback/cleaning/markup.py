"""HTML to plain text, without harming plain text that happens to hold angle brackets."""

import html
import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from feedback.cleaning.words import word_set

# An HTML parser takes time quadratic in the depth of nesting, so past this many blocks a tag is only a line break.
MAX_BLOCKS = 5_000

PARAGRAPHS = word_set("p h1 h2 h3 h4 h5 h6 ul ol dl table pre blockquote hr section article aside figure")
LINES = word_set("div li dt dd tr caption figcaption details summary header footer nav main form center")
CELLS = frozenset({"td", "th"})
UNSEEN = word_set("head title style script template noscript svg xml")
BLOCKS = PARAGRAPHS | LINES | CELLS | UNSEEN | {"br", "html", "body"}
INLINE = word_set(
    """a abbr address area b base bdi bdo big button cite code col colgroup del em font i iframe img input ins kbd
    label link map mark meta nobr option picture q s samp select small source span strike strong sub sup tbody tfoot
    thead time tt u var video wbr"""
)

# Real attributes have values, which tells <a href="..."> from "if x <a or y> b".
_ATTRIBUTE = r"""\s*+[\w:.@-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]*+)"""
_FLAG = r"\s++(?:hidden|nowrap|open|checked|disabled|controls|allowfullscreen|itemscope|async|defer|alt|data-[\w-]++)"
_BRACKET = re.compile(
    rf"<(?:(/?)([a-z][a-z0-9:-]*+)((?:{_ATTRIBUTE}|{_FLAG})*+|\s[^<>=]*+=[^<>]*+)\s*+/?>|[!?])?", re.I
)
_SURELY_HTML = re.compile(r"</[a-z][a-z0-9]{0,9}>|<(?:br|hr|p|div|li|html)\s?/?>|<[a-z]{1,5}\s++[a-z-]++=[\"']", re.I)
_BREAKS_OWN_LINES = re.compile(r"<(?:br|div|html|table)\b", re.I)
_ENTITY = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,7}|#x[0-9a-fA-F]{2,6});")
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none", re.I)
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u034f\u200b\u2060\ufeff\ud800-\udfff]")
_WHITESPACE = re.compile(r"\s+")
_BLANK_LINES = re.compile(r"\n{3,}")


def plain_text(text: str) -> str:
    """Readable text with a blank line between paragraphs. Quoted HTML is marked with "> ", as in plain e-mail."""
    if not text.isprintable():
        text = _INVISIBLE.sub("", text)
    if "<" in text and _SURELY_HTML.search(text):
        text = _render(text)
    elif "&" in text:
        # Only whole entities: html.unescape alone would turn the "&copy=1" of a link into "©=1".
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    lines = [" ".join(line.split()) for line in text.splitlines()]
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()


def _only_blocks(markup: str) -> str:
    """Keep the tags that shape the text, drop inline ones, and escape what is no tag, such as <no subject>."""
    blocks = 0

    def replace(bracket: re.Match[str]) -> str:
        nonlocal blocks
        if bracket[0] in ("<!", "<?"):
            return bracket[0]
        name = (bracket[2] or "").lower()
        if name in BLOCKS:
            blocks += 1
            return bracket[0] if blocks <= MAX_BLOCKS or name in ("style", "script") else "<br>"
        is_tag = name in INLINE or ":" in name or bracket[1] or bracket[3]  # Outlook writes <o:p>.
        return "" if is_tag else "&lt;" + bracket[0][1:]

    return _BRACKET.sub(replace, markup)


def _render(markup: str) -> str:
    # Forums and chat tools wrap typed text in a few tags and leave its line breaks as they are.
    keeps_newlines = not _BREAKS_OWN_LINES.search(markup)
    page = _Page()
    body = LexborHTMLParser(_only_blocks(markup)).body
    # A tag's name on the stack stands for its end.
    stack: list[LexborNode | str] = [body] if body else []
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            page.leave(node)
        elif node.is_text_node:
            words = node.text_content or ""
            page.write(words if keeps_newlines or page.open["pre"] else _WHITESPACE.sub(" ", words))
        elif node.is_element_node and node.tag and not _is_unseen(node):
            page.enter(node.tag)
            stack.append(node.tag)
            stack.extend(reversed(list(node.iter(include_text=True))))
    return "".join(page.parts)


def _is_unseen(node: LexborNode) -> bool:
    return node.tag in UNSEEN or bool(_HIDDEN_STYLE.search(node.attributes.get("style") or ""))


class _Page:
    """Text under construction. Line breaks are owed until words follow, so that nested blocks do not add up."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.open = {"pre": 0, "blockquote": 0}
        self.owed_breaks = 1
        self.owed_bullet = ""

    def enter(self, tag: str) -> None:
        self._cross(tag, +1)
        if tag == "br":
            self.owed_breaks += 1
        elif tag == "li":
            self.owed_bullet = "- "

    def leave(self, tag: str) -> None:
        self._cross(tag, -1)

    def _cross(self, tag: str, step: int) -> None:
        if tag in self.open:
            self.open[tag] += step
        if tag in PARAGRAPHS:
            self.owed_breaks = max(self.owed_breaks, 2)
        elif tag in LINES:
            self.owed_breaks = max(self.owed_breaks, 1)
        elif tag in CELLS:
            self.parts.append(" ")

    def write(self, words: str) -> None:
        if self.owed_breaks and not words.strip():
            return
        margin = "> " if self.open["blockquote"] else ""
        if self.owed_breaks:
            self.parts.append("\n" * self.owed_breaks + margin + self.owed_bullet)
            self.owed_breaks, self.owed_bullet = 0, ""
            words = words.lstrip()
        self.parts.append(words.replace("\n", "\n" + margin))
