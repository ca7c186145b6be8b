from hypothesis import given
from hypothesis import strategies as st

from learn.retrieval import split_passages, texts_to_encode
from learn.retrieval.passages import MAX_CHARACTERS, MAX_PASSAGES

SENTENCE = "Hold the button on the side of the kettle until the light turns blue."
PIECES = st.sampled_from([SENTENCE, "Title", "\n", "\n\n", " ", "1. ", "x" * 700, "電源。"]) | st.text()


def test_an_article_without_text_has_one_passage():
    assert split_passages(" \n\n ") == [""]


def test_the_title_is_encoded_first_and_alone():
    assert texts_to_encode("Descale", ["Use vinegar."]) == ["Descale", "Descale\nUse vinegar."]


def test_a_long_paragraph_is_cut_between_sentences():
    passages = split_passages(" ".join([SENTENCE] * 30))

    assert len(passages) > 1
    assert all(passage.startswith("Hold") and passage.endswith("blue.") for passage in passages)


def test_a_heading_opens_the_passage_it_introduces():
    passages = split_passages(f"{SENTENCE} {SENTENCE}\n\nIf it stays red\n\n{SENTENCE}")

    assert passages == [f"{SENTENCE} {SENTENCE}", f"If it stays red\n\n{SENTENCE}"]


def test_a_heading_is_not_left_at_the_end_of_a_full_passage():
    passages = split_passages(" ".join([SENTENCE] * 8) + f"\nIf it stays red\n{SENTENCE}")

    assert passages[1] == f"If it stays red\n{SENTENCE}"


def test_a_step_keeps_its_number():
    passages = split_passages("\n".join(f"{number}. {SENTENCE}" for number in range(1, 10)))

    assert passages[1] == f"9. {SENTENCE}"


def test_a_huge_page_ends_at_the_limit():
    assert len(split_passages("word " * 2_000_000)) == MAX_PASSAGES


@given(st.lists(PIECES, max_size=25))
def test_passages_keep_all_the_text_within_their_length(pieces):
    text = "".join(pieces)

    passages = split_passages(text)

    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(passage) <= MAX_CHARACTERS for passage in passages) or not text.strip()
