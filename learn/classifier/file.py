"""A model's file: arrays and JSON settings in one safetensors blob, with a format version and a checksum."""

import json
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

# Raise it with any change to what a model stores, or to how `features` hashes a text.
FORMAT = 1

Arrays = dict[str, NDArray[Any]]


class ModelFileError(ValueError):
    """A stored model cannot be read. The message is the reason, to go in a sentence that names the model."""


class Contents(NamedTuple):
    settings: dict[str, Any]
    arrays: Arrays


def pack(contents: Contents) -> bytes:
    settings = as_array(json.dumps(contents.settings | {"format": FORMAT}).encode())
    arrays = {name: np.ascontiguousarray(array) for name, array in contents.arrays.items()} | {"settings": settings}
    return safetensors.numpy.save(arrays | {"checksum": _checksum(arrays)})


def unpack(data: bytes | memoryview) -> Contents:
    try:
        arrays = safetensors.numpy.load(bytes(data))
        settings = json.loads(arrays["settings"].tobytes())
        version = settings["format"]
        intact = np.array_equal(arrays.pop("checksum"), _checksum(arrays))
    except (safetensors.SafetensorError, KeyError, ValueError):
        intact = False
    if not intact:
        raise ModelFileError("its file is damaged")
    if version != FORMAT:
        raise ModelFileError(f"it was made by {'a newer' if version > FORMAT else 'an older'} version of VoC")
    return Contents(settings, arrays)


def as_array(data: bytes) -> NDArray[np.uint8]:
    return np.frombuffer(data, dtype=np.uint8)


def _checksum(arrays: Arrays) -> NDArray[np.int64]:
    return np.array([crc32(arrays[name].data) for name in sorted(arrays)], dtype=np.int64)
