from tests.helpers import BILLING, add_articles, receive, run

GIFT_CARDS = [
    f"{opening} {question}"
    for opening in ("Hello,", "Quick question:", "Sorry,")
    for question in (
        "where do I redeem a gift voucher?",
        "how can I check the balance of a gift voucher?",
        "how do I send a gift voucher to a friend?",
        "how do I use two gift vouchers together?",
    )
]


def test_what_no_article_answers_is_the_top_gap_until_one_is_written(login):
    add_articles()
    receive(*GIFT_CARDS, *(text for text in BILLING if "twice" in text))
    run("cluster")
    analyst = login("analyst")
    gap = analyst.get("/gaps/").context["gaps"][0]
    assert "gift" in gap.subtopic.keywords
    assert all(question.text in GIFT_CARDS for question in gap.questions)

    assert f"{len(gap.unanswered_ids)} unanswered" in analyst.get("/gaps/").content.decode()
    listed = analyst.get("/messages/", {"subtopic": gap.subtopic.pk, "unanswered": "true"}).context["rows"]
    assert {message.pk for message, _ in listed} == set(gap.unanswered_ids)

    add_articles([("gifts", "Gift vouchers", "Redeem a gift voucher, check its balance, send one or use two at once.")])
    assert gap.subtopic not in [gap.subtopic for gap in analyst.get("/gaps/").context["gaps"]]


def test_rejected_and_unused_articles_are_listed(login):
    add_articles()
    first, second = receive("I was charged twice", "My parcel is late")
    login("agent").post(first.get_absolute_url(), {"used": "double-charge"})
    login("agent").post(second.get_absolute_url(), {"not_helpful": "late-parcel"})

    page = login("analyst").get("/gaps/").context
    assert [(one.key, one.suggested, one.rejected) for one in page["rejected"]] == [("late-parcel", 1, 1)]
    assert {one.key for one in page["unused"]} == {"late-parcel", "password", "hours"}
