import json
import shutil

from feedback.models import Embedding
from intents import shipped
from intents.models import TrainedModel
from learn.encoder import DEFAULT_MODEL
from learn.encoder.files import fetch_model
from tests.helpers import add_articles, ingest, receive, result_of, run, topics_file, work
from topics.models import SubTopic
from workers import encoders


def test_the_old_encoder_answers_until_everything_is_ready_for_the_new_one(voc, settings, tmp_path, monkeypatch):
    other = shutil.copytree(fetch_model(DEFAULT_MODEL), tmp_path / "other")
    (other / "1_Pooling" / "config.json").write_text(json.dumps({"pooling_mode": "cls"}))
    for name in shipped.DEFINITIONS:  # Every tenth example is enough here, and ten times as quick.
        with (shipped.EXAMPLES / f"{name}.csv").open() as examples:
            lines = [line for line in examples if '"' not in line and line.count(",") == 1]
        (tmp_path / f"{name}.csv").write_text("".join(lines[::10]))
    monkeypatch.setattr(shipped, "EXAMPLES", tmp_path)
    add_articles()
    ingest(topics_file(), label_set="topic")
    run("train", "topic")
    run("cluster")
    subtopics = set(SubTopic.objects.living())

    settings.VOC_ENCODER = str(other)
    (before,) = receive("My parcel is late")
    assert before.embeddings.get().encoder == DEFAULT_MODEL
    encoders.keep_up()
    work()
    (after,) = receive("My parcel is late")

    assert set(Embedding.objects.values_list("encoder", flat=True)) == {str(other)}
    assert list(TrainedModel.objects.filter(active=True).values_list("encoder", flat=True)) == [str(other)] * 3
    assert subtopics & set(SubTopic.objects.living())
    assert result_of(before)["labels"] == result_of(after)["labels"]
    assert result_of(after)["subtopics"][0]["topic"] == "delivery"
    assert result_of(after)["suggestions"][0]["article_id"] == "late-parcel"
    assert not encoders.is_due()
