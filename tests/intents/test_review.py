import pytest

from intents.annotations import give_answer
from intents.labels import find_label_set
from tests.helpers import BILLING, DELIVERY, as_csv, ingest, receive, run, work
from tests.intents.steps import define, get, give, label, post, tags, trained


def vote(label_set, text, **answers):
    for rater, name in answers.items():
        (message,) = give(label_set, name, [text], rater=rater)
    return message


def test_the_majority_counts_and_a_tie_waits_for_review(login):
    area = define(required_annotators=3)
    won = vote(area, BILLING[0], ana="billing", ben="billing", cy="account")
    tied = vote(area, BILLING[1], ana="billing", ben="delivery", cy="account")
    vote(area, BILLING[2], ana="billing", ben="billing", cy="billing")
    vote(area, BILLING[3], ana="billing", ben="delivery")
    ana = login("analyst", "ana")
    before = get(ana, "agreement-json", area).json()

    assert (tags(won, area), tags(tied, area)) == ([("billing", True)], [])
    assert [row["message"] for row in get(ana, "review", area).context["rows"]] == [tied, won]

    page = post(ana, "review", area, message=tied.pk, labels=label(area, "delivery").pk)

    assert tags(tied, area) == [("delivery", True)]
    assert [row["message"] for row in page.context["rows"]] == [won]
    assert get(ana, "agreement-json", area).json() == before


def test_changing_the_required_answers_changes_what_is_settled(login):
    area = define(required_annotators=2)
    message = vote(area, BILLING[0], ana="delivery")

    post(login("analyst"), "label-set-settings", area, name="area", required_annotators=1, target_precision=0.9)
    work()

    assert tags(message, area) == [("delivery", True)]
    assert area.versions.get(active=True).labelled == 1


def test_two_people_who_always_say_billing_have_an_undefined_kappa(login):
    rows = [(number, text, "billing", rater) for number, text in enumerate(BILLING[:5]) for rater in ("ana", "ben")]
    ingest(as_csv(["id", "text", "label", "rater"], rows), label_set="area")
    analyst, area = login("analyst"), find_label_set("area")

    figures, page = get(analyst, "agreement-json", area), get(analyst, "agreement", area).text

    assert '"observed": 1.0, "kappa": null' in figures.text
    assert all(part in page for part in ("100%", "Undefined", figures.json()["kappa_reason"]))


@pytest.mark.parametrize("origin", ["random", "useful"])
def test_a_wrong_label_is_listed_as_a_probable_mistake_and_fixed_in_one_step(login, origin):
    area = trained()
    (wrong,) = receive(f"{DELIVERY[0]} at my house")
    give_answer(wrong.pk, area, [label(area, "billing").pk], rater="ana", origin=origin)
    run("train", "area")
    analyst = login("analyst")

    (row,) = get(analyst, "mistakes", area).context["rows"]
    assert (row["message"], row["suggested"]) == (wrong, [label(area, "delivery")])

    page = post(analyst, "mistakes", area, message=wrong.pk, labels=row["suggested"][0].pk)

    assert tags(wrong, area) == [("delivery", True)]
    assert "No label is in doubt" in page.text


def test_every_page_of_an_empty_set_opens_whatever_its_query_says(login):
    analyst, topic = login("analyst"), find_label_set("topic")
    names = [
        "label-set",
        "model",
        "review",
        "mistakes",
        "agreement",
        "label-set-settings",
        "define-labels",
        "annotate-set",
    ]

    assert {get(analyst, name, topic, page="x\0").status_code for name in names} == {200}
    assert "No labels yet" in analyst.get("/labels/").text
