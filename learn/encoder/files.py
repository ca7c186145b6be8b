"""Find a model's files, and read from them how it makes a sentence vector."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from learn.arrays import Matrix

# A hub repository holds the same weights in several formats; one is enough.
NEEDED_FILES = ["*.json", "*.txt", "*.model", "model.safetensors", "*_Dense/model.safetensors"]
UNNEEDED_FILES = ["onnx/*", "openvino/*"]
FLOATS = {"F32": "<f4", "F16": "<f2"}
WORD_VECTORS = "embeddings.word_embeddings.weight"
MULTILINGUAL_VOCABULARY = 100_000  # English models know 30,000 to 50,000 word pieces.


class EncoderError(Exception):
    """The model cannot be loaded. The message says why and what to do."""


@dataclass(frozen=True)
class BertLayout:
    folder: Path
    layers: int
    heads: int
    epsilon: float
    first_position: int
    max_tokens: int
    mean_pooling: bool  # Otherwise the first token stands for the text.


def fetch_model(model: str) -> Path:
    """Return the model's folder. Only the first use of a hub model needs the network."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _from_hub(model)
    if not _is_whole(folder):
        raise EncoderError(f"The encoder {model} has no config.json, tokenizer.json and model.safetensors.")
    try:
        _read_json(folder / "config.json")
        with safe_open(folder / "model.safetensors", "numpy"):  # It checks the header against the file's length.
            return folder
    except (SafetensorError, ValueError) as error:
        raise EncoderError(f"The encoder's files are damaged; delete or replace {_origin(folder)}.") from error


def _origin(folder: Path) -> Path:
    """The hub's cache keeps a snapshot's files beside it, and would not download them again."""
    return folder.parent.parent if folder.parent.name == "snapshots" else folder


def _from_hub(model: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        weights = try_to_load_from_cache(model, "model.safetensors")
        if isinstance(weights, str) and _is_whole(Path(weights).parent):
            return Path(weights).parent
        return Path(snapshot_download(model, allow_patterns=NEEDED_FILES, ignore_patterns=UNNEEDED_FILES))
    except Exception as error:  # The hub's client raises its own errors, its HTTP library's and the system's.
        raise EncoderError(
            f"The encoder {model} is not a folder and could not be downloaded ({type(error).__name__}): "
            "check the name and the network, or name a folder that holds the model."
        ) from error


def _is_whole(folder: Path) -> bool:
    return all((folder / name).is_file() for name in ("config.json", "tokenizer.json", "model.safetensors"))


def is_multilingual(folder: Path) -> bool:
    return bool(_read_json(folder / "config.json").get("vocab_size", 0) >= MULTILINGUAL_VOCABULARY)


def read_bert_layout(folder: Path) -> BertLayout | None:
    """Describe a BERT or RoBERTa that is only pooled, as MiniLM, BGE, E5 and GTE are. Any other model gives None."""
    config = _read_json(folder / "config.json")
    sentence = _read_json(folder / "sentence_bert_config.json")
    modules = {module["type"].rpartition(".")[2] for module in _read_json(folder / "modules.json")}
    pooling = _pooling_modes(_read_json(folder / "1_Pooling" / "config.json"))
    is_plain = (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and modules <= {"Transformer", "Pooling", "Normalize"}
        and pooling in (["mean"], ["cls"])
        and not sentence.get("do_lower_case")
        and not _read_json(folder / "config_sentence_transformers.json").get("default_prompt_name")
        and _has_plain_weights(folder)
    )
    if not is_plain:
        return None
    max_tokens = sentence.get("max_seq_length") or _read_json(folder / "tokenizer_config.json").get("model_max_length")
    first_position = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
    positions = config["max_position_embeddings"] - first_position
    return BertLayout(
        folder=folder,
        layers=config["num_hidden_layers"],
        heads=config["num_attention_heads"],
        epsilon=config["layer_norm_eps"],
        first_position=first_position,
        max_tokens=min(max_tokens or positions, positions),
        mean_pooling=pooling == ["mean"],
    )


def _has_plain_weights(folder: Path) -> bool:
    with safe_open(folder / "model.safetensors", "numpy") as file:
        names = file.keys()
        return WORD_VECTORS in names and file.get_slice(WORD_VECTORS).get_dtype() in ("F32", "F16")


def _pooling_modes(config: dict[str, Any]) -> list[str]:
    # sentence-transformers saves a name; most models on the hub were saved with a flag for each mode.
    if "pooling_mode" in config:
        return [config["pooling_mode"]]
    flags = [key.removeprefix("pooling_mode_") for key, on in config.items() if key.startswith("pooling_mode_") and on]
    return [flag.removesuffix("_tokens").removesuffix("_token") for flag in flags]


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.is_file() else {}


def mapped_weights(folder: Path) -> dict[str, Matrix]:
    """Views of the file, where safetensors would copy: processes share them, and read only the words that occur."""
    file = np.memmap(folder / "model.safetensors", mode="c")
    start = 8 + int.from_bytes(file[:8].tobytes(), "little")
    weights = {}
    for name, entry in json.loads(file[8:start].tobytes()).items():
        if kind := FLOATS.get(entry.get("dtype")):
            first, last = entry["data_offsets"]
            # The original BERT's files, and those fine-tuned from them, have older names for these.
            name = name.replace(".gamma", ".weight").replace(".beta", ".bias")
            weights[name] = np.asarray(file[start + first : start + last]).view(kind).reshape(entry["shape"])
    return weights
