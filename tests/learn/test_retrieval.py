import json
from dataclasses import astuple

import numpy as np
import pytest

from learn.encoder import load_encoder
from learn.retrieval import (
    Calibration,
    Document,
    History,
    Library,
    Ranker,
    fit_calibration,
    split_passages,
    texts_to_encode,
)

STEPS = "Switch the machine off, wait for a minute and switch it on again. Contact us if the code comes back. " * 2
ARTICLES = {
    "Descale the machine": "Limescale slows the flow of coffee. Run a tank of descaler through it every two months.",
    "Track your delivery": "We e-mail a tracking link when the parcel leaves us. Delivery takes three working days.",
    "Reset your password": "Choose Forgot password on the sign-in page and follow the link that we e-mail to you.",
    "Return an order for a refund": "Send it back within 30 days. We refund your card when the parcel reaches us.",
    "Error codes, first series": f"{STEPS}\n\nCode E12\n\nThe pump is dry. {STEPS}\n\nCode E-47\n\nA valve. {STEPS}",
    "Error codes, second series": f"{STEPS}\n\nCode E21\n\nThe pump is dry. {STEPS}\n\nCode E74\n\nA valve. {STEPS}",
    "Clean the Velvetta frother": "Take the whisk out of the milk frother and rinse it in warm water after each use.",
    "Clean the Cremora frother": "Take the whisk out of the milk frother and rinse it in warm water after each use.",
}
DESCALE, TRACK, PASSWORD, REFUND, FIRST_CODES, SECOND_CODES, VELVETTA, CREMORA = range(len(ARTICLES))
WHERE_IS_IT = ["Where is my parcel?", "My order has not arrived", "When will my order come?", "Any tracking link?"]


@pytest.fixture(scope="module")
def encode():
    return load_encoder().encode


@pytest.fixture(scope="module")
def library(encode):
    passages = {title: split_passages(text) for title, text in ARTICLES.items()}
    return Library([Document(title, own, encode(texts_to_encode(title, own))) for title, own in passages.items()])


@pytest.fixture
def history(encode):
    def build(used=(), rejected=()):
        texts = [text for text, _ in [*used, *rejected]]
        return History(
            texts,
            encode(texts),
            [(document,) for _, document in used] + [()] * len(rejected),
            [()] * len(used) + [(document,) for _, document in rejected],
        )

    return build


@pytest.fixture
def suggest(library, encode):
    def matches(text, history=None, library=library, calibration=None):
        return Ranker(library, history, calibration).rank([text], encode([text]))[0]

    return matches


def test_a_question_in_other_words_finds_its_article(suggest):
    matches = suggest("I can't remember my password and cannot log in")

    assert (matches[0].document, matches[0].confident) == (PASSWORD, True)
    assert 1 > matches[0].score >= matches[1].score >= matches[2].score >= 0


@pytest.mark.parametrize(
    ("code", "document", "heading"),
    [("E12", FIRST_CODES, "Code E12"), ("e21", SECOND_CODES, "Code E21"), ("E47", FIRST_CODES, "Code E-47")],
)
def test_an_error_code_finds_its_article_and_passage(suggest, library, code, document, heading):
    best = suggest(f"The display shows {code}, what now?")[0]

    assert best.document == document
    assert heading in library.documents[document].passages[best.passage]


@pytest.mark.parametrize(("code", "document"), [("E47", FIRST_CODES), ("E-74", SECOND_CODES), ("E 21", SECOND_CODES)])
def test_an_error_code_matches_however_it_is_spaced(suggest, code, document):
    assert suggest(f"What is error {code}?")[0].document == document


@pytest.mark.parametrize(("product", "document"), [("Velvetta", VELVETTA), ("cremora", CREMORA)])
def test_a_product_name_decides_between_like_articles(suggest, product, document):
    assert suggest(f"How do I wash my {product}?")[0].document == document


@pytest.mark.parametrize("with_history", [False, True])
@pytest.mark.parametrize(
    "text",
    ["", "👍", "4471", "hello, anyone there?", "Are you hiring in Lisbon?", "Resetting my password was easy, thanks!"],
)
def test_a_message_that_no_article_answers_gets_three_unsure_suggestions(suggest, history, text, with_history):
    lopsided = history([(question, TRACK) for question in WHERE_IS_IT * 50])

    matches = suggest(text, lopsided if with_history else None)

    assert [match.confident for match in matches] == [False] * 3


@pytest.mark.parametrize("size", [0, 1, 2])
def test_a_tiny_library_offers_what_it_has_without_false_confidence(suggest, library, size):
    matches = suggest("Can I pay by bank transfer?", library=Library(library.documents[:size]))

    assert [match.confident for match in matches] == [False] * size


def test_the_only_article_can_be_confident(suggest, library):
    assert suggest("How often should I descale?", library=Library(library.documents[:1]))[0].confident


def test_an_article_without_a_single_word_does_no_harm(suggest, encode, history):
    wordless = Library([Document("?", [""], encode(texts_to_encode("?", [""])))])

    assert suggest("Where is my parcel?", history([("👍", 0)]), wordless)[0].score < 0.5


def test_a_message_gets_the_same_answer_alone_and_in_any_batch(library, history, encode):
    ranker = Ranker(library, history([(WHERE_IS_IT[0], TRACK)], [(WHERE_IS_IT[1], REFUND)]))
    texts = [*WHERE_IS_IT, "error E21", "", "Lovely coffee"]
    vectors = encode(texts)

    alone = [ranker.rank([text], vector[None])[0] for text, vector in zip(texts, vectors, strict=True)]

    assert ranker.rank(texts * 40, np.tile(vectors, (40, 1))) == alone * 40
    assert ranker.rank([], vectors[:0]) == []


def test_links_teach_what_the_article_does_not_say(suggest, history):
    question = "Why does my espresso taste so bitter?"
    links = history([(text, VELVETTA) for text in ["Espresso tastes bitter", "Why is there a bitter taste?"] * 2])

    assert suggest(question)[0].document != VELVETTA
    assert suggest(question, links)[0].document == VELVETTA


def test_a_new_article_ranks_first_beside_a_much_used_one(suggest, history):
    best = suggest("How do I return my order?", history([(question, TRACK) for question in WHERE_IS_IT * 200]))[0]

    assert best.document == REFUND


def test_a_statement_that_agents_have_answered_can_be_confident(suggest, history):
    statement = "The coffee comes out of the machine in tiny drips"

    assert not suggest(statement)[0].confident
    assert suggest(statement, history([(statement, DESCALE)] * 3))[0].confident


def test_not_helpful_demotes_an_article_for_near_identical_messages_only(suggest, history):
    verdict = history(rejected=[("How do I reset my password?", PASSWORD)])
    other = "The link on the sign-in page never reaches my e-mail"

    assert suggest("how can I reset my password")[0].confident
    assert not any(match.confident for match in suggest("how can I reset my password", verdict))
    assert suggest(other, verdict) == suggest(other)


def test_one_not_helpful_does_not_outweigh_many_uses(suggest, history):
    question = "How do I reset my password?"

    best = suggest(question, history([(question, PASSWORD)] * 20, [(question, PASSWORD)]))[0]

    assert (best.document, best.confident) == (PASSWORD, True)


def test_similar_messages_come_closest_first(library, history, encode):
    earlier = history([("I forgot my password", PASSWORD), ("Refund my order", REFUND), ("Where is my order?", TRACK)])
    vector = encode(["Where has my order got to?"])[0]

    assert Ranker(library, earlier).similar(vector, 2).tolist() == [2, 1]
    assert Ranker(library).similar(vector, 2).tolist() == []


@pytest.mark.parametrize("size", [0, 1, 4])
def test_a_short_history_hardly_moves_the_calibration(library, history, size):
    fitted = fit_calibration(library, history([(question, TRACK) for question in WHERE_IS_IT[:size]]))

    assert astuple(fitted) == pytest.approx(astuple(Calibration()), rel=0.25)


def test_a_history_that_contradicts_the_suggestions_lowers_confidence(suggest, library, history):
    links = np.random.default_rng(0).integers(len(library), size=400).tolist()
    erratic = history(list(zip(WHERE_IS_IT * 100, links, strict=True)))
    question = "How do I track my delivery?"

    fitted = suggest(question, erratic, calibration=fit_calibration(library, erratic))

    assert fitted[0].score < suggest(question, erratic)[0].score - 0.1


def test_a_fitted_calibration_survives_json(library, history):
    fitted = fit_calibration(library, history([(text, TRACK) for text in WHERE_IS_IT], [("My money back", TRACK)]))

    assert Calibration.from_dict(json.loads(json.dumps(fitted.to_dict()))) == fitted
