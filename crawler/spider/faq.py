"""Split a page's questions and answers into an article each."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from lxml.html import HtmlElement

from crawler.spider.events import Extracted
from crawler.spider.text import HEADINGS, Paragraph, join, paragraphs, parse, prose_length, simplify, slug, tidy

FAQ_TITLE = re.compile(
    r"\bfaqs?\b|\bq ?& ?a\b|(asked|common|frequent|general|top) questions|^questions\b|questions (and|&) answers"
    r"|(preguntas|perguntas|domande|questions) fr[eé][cq]uent|(häufige|gestellte) fragen"
    r"|veelgestelde|よくある質問|常见问题",
    re.I,
)
QUESTION_MARK = re.compile(r"[?？؟]\W{0,3}$")
QUESTION_LABEL = re.compile(r"^(Q\d{0,3}[:.]|\d{1,3}[.)])\s+")
QUESTION_NAME = re.compile(r"question|(accordion|faq|toggle|panel)[\w-]{0,20}(title|head|button|trigger)", re.I)
MAX_QUESTION_LENGTH = 300
MAX_CLASS_LENGTH = 300  # A wrapper is looked at once for every question in it.
MAX_FRAGMENT_LENGTH = 80
MAX_INTRODUCTION_LENGTH = 400  # More text outside the answers is worth an article of its own.
MAX_LEAD_IN_LENGTH = 60  # The same, on a page that does not call itself a FAQ.
MIN_UNLABELLED_QUESTIONS = 3
MIN_UNLABELLED_SHARE = 0.8  # Of the text, under question headings, on a page that does not call itself a FAQ.
LABEL_LEVEL = 7  # Below <h6>: a summary, a term, an accordion's button or a line in bold.
PLAIN_LEVEL = 8


@dataclass(frozen=True)
class Question:
    title: str
    answer: str
    anchor: str = ""
    span: range = range(0)  # The paragraphs that it takes up.
    marked: bool = True  # By schema.org data, <details> or a FAQ heading, and not by its question mark alone.


def split_questions(url: str, title: str, body: list[Paragraph], declared: list[Question]) -> tuple[Extracted, ...]:
    """A FAQ page becomes its questions; any other page is an article, followed by the questions of its FAQ."""
    opening = body[0].text if body and body[0].block.tag in HEADINGS else ""
    is_faq = bool(FAQ_TITLE.search(title) or FAQ_TITLE.search(opening))
    questions = visible_questions(body, {slug(question.title) for question in declared}, is_faq=is_faq)
    if mostly_questions(title, body, questions):
        is_faq |= "questions" in title.lower()
    else:
        questions = [question for question in questions if question.marked]
    if len(questions) < len(declared):  # Otherwise the data only words the same questions differently.
        shown = {slug(question.title) for question in questions}
        questions += [question for question in declared if slug(question.title) not in shown]
    if len(questions) == 1 and body and (not declared or slug(questions[0].title) == slug(title)):
        questions = []

    if questions:
        taken = {index for question in questions for index in question.span}
        rest = [paragraph for index, paragraph in enumerate(body) if index not in taken]
        if is_faq:
            body = rest if prose_length(rest) > MAX_INTRODUCTION_LENGTH else []
        elif prose_length(rest) < MAX_LEAD_IN_LENGTH and all(question.marked for question in questions):
            body = []
    articles = [Extracted(url, title, join(body))] if body else []
    return (*articles, *as_articles(url, questions))


def mostly_questions(title: str, body: list[Paragraph], questions: list[Question]) -> bool:
    if len(questions) < MIN_UNLABELLED_QUESTIONS or QUESTION_MARK.search(title):
        return False
    covered = sum(len(question.title) + len(question.answer) for question in questions)
    return covered >= MIN_UNLABELLED_SHARE * len(join(body))


def visible_questions(body: list[Paragraph], declared: set[str], *, is_faq: bool) -> list[Question]:
    levels = [level_of(paragraph, declared) for paragraph in body]
    asks = [level < PLAIN_LEVEL and is_question(item.text, declared) for item, level in zip(body, levels, strict=True)]
    # In a FAQ, "I forgot my password" is a question if it is set like the others.
    question_styles = {style_of(paragraph) for paragraph, asked in zip(body, asks, strict=True) if asked}
    question_styles = question_styles or {"summary", "dt"}
    questions = []
    faq_level = 0 if is_faq else None  # The level of the FAQ heading that we are under.
    end = 0
    for index, (paragraph, level) in enumerate(zip(body, levels, strict=True)):
        if index < end or level == PLAIN_LEVEL:
            continue
        if faq_level and level <= faq_level and not asks[index]:
            faq_level = None
        in_faq = faq_level is not None
        if asks[index] or (in_faq and style_of(paragraph) in question_styles):
            end = end_of_answer(body, levels, asks, index)
            # What else a summary holds, such as a "+", is decoration.
            if answer := join([item for item in body[index + 1 : end] if details_of(item) is None or slug(item.text)]):
                marked = in_faq or slug(paragraph.text) in declared or details_of(paragraph) is not None
                title = QUESTION_LABEL.sub("", " ".join(paragraph.text.split()))
                questions.append(Question(title, answer, anchor_of(paragraph), range(index, end), marked))
        elif not in_faq and FAQ_TITLE.search(paragraph.text):
            faq_level = level
    return questions


def style_of(paragraph: Paragraph) -> str:
    return "summary" if details_of(paragraph) is not None else str(paragraph.block.tag)


def is_question(text: str, declared: set[str]) -> bool:
    return bool(QUESTION_MARK.search(text)) or slug(text) in declared


def level_of(paragraph: Paragraph, declared: set[str]) -> int:
    block = paragraph.block
    if len(paragraph.text) > MAX_QUESTION_LENGTH:
        return PLAIN_LEVEL
    if block.tag in HEADINGS:
        return int(block.tag[1])
    if block.tag == "dt" or details_of(paragraph) is not None or slug(paragraph.text) in declared:
        return LABEL_LEVEL
    if QUESTION_MARK.search(paragraph.text) and (paragraph.text.startswith("Q:") or is_label(paragraph)):
        return LABEL_LEVEL
    return PLAIN_LEVEL


def is_label(paragraph: Paragraph) -> bool:
    """Whether the whole paragraph is bold, or is what opens a panel of an accordion."""
    if any(is_toggle(element) for element in (paragraph.block, paragraph.block.getparent()) if element is not None):
        return True
    inline = paragraph.opener
    while inline is not paragraph.block:
        if inline.tag in ("b", "strong") or is_toggle(inline):
            return tidy(inline.text_content()) == paragraph.text
        inline = inline.getparent()
    return False


def is_toggle(element: HtmlElement) -> bool:
    if element.tag == "button" or element.get("aria-expanded") or element.get("role") == "button":
        return True
    return bool(QUESTION_NAME.search(element.get("class", ""), endpos=MAX_CLASS_LENGTH))


def details_of(paragraph: Paragraph) -> HtmlElement | None:
    """The <details> element that the paragraph is the summary of."""
    block = paragraph.block
    summary = block if block.tag == "summary" else next(block.iterancestors("summary"), None)
    return None if summary is None else summary.getparent()


def end_of_answer(body: list[Paragraph], levels: list[int], asks: list[bool], start: int) -> int:
    details = details_of(body[start])
    for index in range(start + 1, len(body)):
        block = body[index].block
        if details is not None:
            # A question in a nested <details> is its own; the outer one only groups them.
            nested_question = asks[index] and details_of(body[index]) is not None
            ended = nested_question or (block is not details and details not in block.iterancestors("details"))
        elif levels[start] == LABEL_LEVEL:
            ended = asks[index] or levels[index] < LABEL_LEVEL or block.tag == body[start].block.tag == "dt"
        else:
            ended = levels[index] <= levels[start] or (asks[index] and (block.tag in HEADINGS or not asks[start]))
        if ended:
            return index
    return len(body)


def anchor_of(paragraph: Paragraph) -> str:
    """The page's own anchor, if it is named after the question: "panel-3" changes when a question is added."""
    words = {word for word in slug(paragraph.text).split("-") if len(word) > 3}
    for element in (paragraph.block, paragraph.block.getparent()):
        anchor = "" if element is None else str(element.get("id", ""))
        if words.intersection(slug(anchor).split("-")):
            return anchor
    return ""


def as_articles(url: str, questions: list[Question]) -> Iterator[Extracted]:
    uses: dict[str, int] = {}
    for (title, answer), anchor in {(item.title, item.answer): item.anchor for item in questions}.items():
        fragment = anchor if anchor and anchor not in uses else slug(title)[:MAX_FRAGMENT_LENGTH]
        uses[fragment] = uses.get(fragment, 0) + 1
        suffix = f"~{uses[fragment]}" if uses[fragment] > 1 else ""
        yield Extracted(f"{url}#{quote(fragment)}{suffix}", title, answer)


def declared_questions(root: HtmlElement) -> list[Question]:
    """The questions in the page's schema.org FAQPage data."""
    questions = []
    for script in root.xpath("//script[@type='application/ld+json']"):
        try:
            data = json.loads(script.text or "", strict=False)
        except (ValueError, RecursionError):
            continue
        for node in (inner for outer in objects(data) for inner in (outer, *objects(outer.get("@graph")))):
            if "FAQPage" not in str(node.get("@type")):
                continue
            for entity in objects(node.get("mainEntity")):
                title = " ".join(plain(entity.get("name")).split())
                answer = "\n\n".join(plain(answer.get("text")) for answer in objects(entity.get("acceptedAnswer")))
                if title and answer.strip():
                    questions.append(Question(title, answer))
    return questions


def objects(value: Any) -> list[dict[str, Any]]:
    """JSON-LD allows one object wherever it allows a list."""
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def plain(markup: object) -> str:
    root = parse(markup if isinstance(markup, str) else "")
    simplify(root)
    return join(paragraphs(root))
