"""The options that `train` and `compare` share. The pages' forms check them, so both refuse the same."""

from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from core.errors import Refusal
from learn.models.choice import BEST_MINUTES

if TYPE_CHECKING:
    from intents.model_forms import OptionsForm

Form = TypeVar("Form", bound="OptionsForm")


def add_to(parser: ArgumentParser) -> None:
    parser.add_argument("--minutes", metavar="M", help=f"the time budget of a training; {BEST_MINUTES} for best")
    parser.add_argument("--epochs", metavar="N", help="for bert, cnn, rnn and lstm")
    parser.add_argument("--base", metavar="MODEL", type=_local, help="the encoder for bert or best: a name or a folder")
    parser.add_argument("--word-vectors", metavar="FILE", type=_local, help="a word2vec or GloVe file")
    parser.add_argument("--doc2vec", action="store_true", help="give svm Doc2Vec features")


def _local(name: str) -> str:
    """A later, scheduled training runs in another working directory."""
    return str(Path(name).resolve()) if Path(name).exists() else name


def checked(form_class: type[Form], options: dict[str, Any]) -> Form:
    form = form_class(options)
    for field, errors in form.errors.items():
        raise Refusal(f"--{field.replace('_', '-')}: {errors[0]}")
    if unused := form.unused_options():
        raise Refusal(f"--{unused[0].replace('_', '-')} is no option of {' or '.join(form.names())}.")
    return form
