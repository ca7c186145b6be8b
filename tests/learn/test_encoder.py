import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from sentence_transformers import SentenceTransformer

from learn.encoder import DEFAULT_MODEL, EncoderError, has_gpu, load_encoder
from learn.encoder.cpu import CpuEncoder
from learn.encoder.files import fetch_model, read_bert_layout
from learn.encoder.pytorch import TorchEncoder

TEXTS = [
    "hi",
    "Where is my order?",
    "Où est ma commande ? 注文はどこですか 👍",
    "ERROR 0x80070005:  access\tdenied\n\nafter the update",
    "The invoice for March shows two seats although we only ever had one. " * 60,
    "",
]


@pytest.fixture(scope="module")
def folder():
    return fetch_model(DEFAULT_MODEL)


def agreement(encoder, folder):
    reference = SentenceTransformer(str(folder), device="cpu").encode(TEXTS, normalize_embeddings=True)
    return (encoder.encode(TEXTS) * reference).sum(axis=1).min()


@pytest.mark.parametrize("precision", [None, "f32"], ids=["this processor's choice", "without bfloat16"])
def test_the_cpu_path_agrees_with_sentence_transformers(folder, precision):
    assert agreement(CpuEncoder(read_bert_layout(folder), precision=precision), folder) >= 0.999


def test_the_pytorch_path_agrees_too_on_a_gpu_if_there_is_one(folder):
    encoder = TorchEncoder(folder, "cuda" if has_gpu() else "cpu")
    assert agreement(encoder, folder) >= 0.999
    assert encoder.encode([]).shape == (0, 384)


def test_a_text_has_the_same_vector_alone_and_in_a_batch():
    encoder = load_encoder(device="cpu")
    batch = encoder.encode([*TEXTS, *(f"Where is my {thing}?" for thing in ("parcel", "money", "invoice"))])
    np.testing.assert_allclose(np.vstack([encoder.encode([text]) for text in TEXTS]), batch[: len(TEXTS)], atol=1e-6)


@pytest.mark.parametrize(("pooling", "back_end"), [("cls", CpuEncoder), ("max", TorchEncoder)])
def test_a_model_in_a_folder_is_pooled_as_its_files_say(folder, tmp_path, pooling, back_end):
    own = shutil.copytree(folder, tmp_path / "model")
    (own / "1_Pooling" / "config.json").write_text(json.dumps({"embedding_dimension": 384, "pooling_mode": pooling}))
    encoder = load_encoder(str(own), device="cpu")
    assert isinstance(encoder, back_end)
    assert agreement(encoder, own) >= 0.999


def test_once_downloaded_it_opens_no_socket_and_loads_neither_pytorch_nor_telemetry(folder):
    script = """
import sys
sockets = []
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and sockets.append(event))
from learn.encoder import load_encoder
print(load_encoder(device="cpu").encode(["Hello"]).shape, sockets, {"torch", "openvino_telemetry"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "(1, 384) [] set()"


def test_a_folder_without_a_model_is_refused_with_what_it_lacks(tmp_path):
    with pytest.raises(EncoderError, match=r"model\.safetensors"):
        load_encoder(str(tmp_path))


def test_weights_under_the_original_berts_names_are_read(tmp_path):
    folder = shutil.copytree(fetch_model(DEFAULT_MODEL), tmp_path / "model")
    weights = safetensors.numpy.load_file(folder / "model.safetensors")
    renamed = {n.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): w for n, w in weights.items()}
    safetensors.numpy.save_file(renamed, folder / "model.safetensors")

    assert (load_encoder(str(folder)).encode(["My parcel"]) == load_encoder().encode(["My parcel"])).all()


def test_weights_that_were_cut_short_are_refused_with_the_fix(folder, tmp_path):
    own = shutil.copytree(folder, tmp_path / "model")
    with (own / "model.safetensors").open("r+b") as weights:
        weights.truncate(5_000_000)
    with pytest.raises(EncoderError, match=f"damaged; delete or replace {own}"):
        load_encoder(str(own))
