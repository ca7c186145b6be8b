"""Split a page's questions and answers into an article each."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from lxml.html import HtmlElement

from crawler.spider.events import Extracted
from crawler.spider.text import HEADINGS, NEVER_TEXT, Paragraph, blank, join, paragraphs, parse, slug, text_of

FAQ_TITLE = re.compile(
    r"\bfaqs?\b|\bq ?& ?a\b|\bquestions\b|\b(preguntas|perguntas|fragen|domande|vragen)\b|よくある質問|常见问题", re.I
)
QUESTION_MARK = re.compile(r"[?？؟]\W{0,3}$")
QUESTION_LABEL = re.compile(r"^(Q\d{0,3}[:.]|\d{1,3}[.)])\s+")
QUESTION_NAME = re.compile(r"question|(accordion|faq|toggle)[\w-]{0,20}(title|head|button|trigger)", re.I)
MAX_QUESTION_LENGTH = 300
MAX_FRAGMENT_LENGTH = 80
MAX_INTRODUCTION_LENGTH = 400  # More text outside the answers is worth an article of its own.
MIN_UNLABELLED_QUESTIONS = 3
MIN_UNLABELLED_SHARE = 0.8  # Of the text, under question headings, on a page that does not call itself a FAQ.
LABEL_LEVEL = 7  # Below <h6>: a summary, a term, a button or a line in bold.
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
    is_faq = bool(FAQ_TITLE.search(title))
    questions = visible_questions(body, {slug(question.title) for question in declared}, is_faq=is_faq)
    if not mostly_questions(title, body, questions):
        questions = [question for question in questions if question.marked]
    shown = {slug(question.title) for question in questions}
    questions += [question for question in declared if slug(question.title) not in shown]
    if len(questions) == 1 and body and (not declared or slug(questions[0].title) == slug(title)):
        questions = []

    taken = {index for question in questions for index in question.span}
    rest = [paragraph for index, paragraph in enumerate(body) if index not in taken]
    prose = sum(len(paragraph.text) for paragraph in rest if paragraph.block.tag not in HEADINGS)
    if questions and is_faq:
        body = rest if prose > MAX_INTRODUCTION_LENGTH else []
    elif questions and all(question.marked for question in questions) and prose < MAX_QUESTION_LENGTH / 5:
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
    # On a FAQ page, "I forgot my password" is a question if it is set like the others.
    question_styles = {item.block.tag for item, asked in zip(body, asks, strict=True) if asked} & set(HEADINGS)
    question_styles |= {"summary", "dt"}
    questions = []
    faq_level = 0 if is_faq else None  # The level of the FAQ heading that we are under.
    index = 0
    while index < len(body):
        paragraph, level = body[index], levels[index]
        if faq_level and level <= faq_level and not asks[index]:
            faq_level = None
        in_faq = faq_level is not None
        opens_group = index + 1 < len(body) and asks[index + 1]
        if asks[index] or (in_faq and paragraph.block.tag in question_styles and not opens_group):
            end = end_of_answer(body, levels, asks, index)
            if end > index + 1:
                marked = in_faq or slug(paragraph.text) in declared or details_of(paragraph) is not None
                title = QUESTION_LABEL.sub("", " ".join(paragraph.text.split()))
                questions.append(
                    Question(title, join(body[index + 1 : end]), anchor_of(paragraph), range(index, end), marked)
                )
                index = end
                continue
        elif not in_faq and level < PLAIN_LEVEL and FAQ_TITLE.search(paragraph.text):
            faq_level = level
        index += 1
    return questions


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
    if not QUESTION_MARK.search(paragraph.text):
        return PLAIN_LEVEL
    only_child = block[0] if len(block) else block
    labelled = any(
        (element.tag in ("b", "strong", "button") or QUESTION_NAME.search(element.get("class", "")))
        and (element is block or text_of(element) == paragraph.text)
        for element in (block, only_child)
    )
    in_button = block.getparent() is not None and block.getparent().tag == "button"
    return LABEL_LEVEL if labelled or in_button or paragraph.text.startswith("Q:") else PLAIN_LEVEL


def details_of(paragraph: Paragraph) -> HtmlElement | None:
    """The <details> element that the paragraph is the summary of."""
    block = paragraph.block
    summary = block if block.tag == "summary" else next(block.iterancestors("summary"), None)
    return None if summary is None else summary.getparent()


def end_of_answer(body: list[Paragraph], levels: list[int], asks: list[bool], start: int) -> int:
    details = details_of(body[start])
    inside = set() if details is None else set(details.iter())
    for index in range(start + 1, len(body)):
        if details is not None:
            ended = body[index].block not in inside
        elif levels[start] == LABEL_LEVEL:
            ended = asks[index] or levels[index] < LABEL_LEVEL or body[index].block.tag == body[start].block.tag == "dt"
        else:
            ended = levels[index] <= levels[start]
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
    for element in list(root.iter(*NEVER_TEXT)):
        blank(element)
    return join(paragraphs(root))
