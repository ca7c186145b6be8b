"""Which model to train, and with which options."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple


class Kind(NamedTuple):
    description: str
    options: tuple[str, ...] = ()


NETWORK_OPTIONS = ("word_vectors", "epochs", "minutes")
KINDS = {
    "default": Kind("Trains in seconds, even from label names alone, and serves fastest."),
    "best": Kind("Fine-tunes within a time budget, and joins the default where that helps.", ("base", "minutes")),
    "bert": Kind("BERT-base, fine-tuned with a softmax layer. Slow without a GPU.", ("base", "epochs", "minutes")),
    "svm": Kind("A support vector machine on word vectors.", ("word_vectors", "doc2vec")),
    "cnn": Kind("A convolutional network on word vectors.", NETWORK_OPTIONS),
    "rnn": Kind("A plain recurrent network on word vectors.", NETWORK_OPTIONS),
    "lstm": Kind("A recurrent network with LSTM cells, on word vectors.", NETWORK_OPTIONS),
}
BEST_MINUTES = 10
MAX_MINUTES = 7 * 24 * 60
MAX_EPOCHS = 1000


@dataclass(frozen=True)
class Choice:
    """An option that is left empty takes the model's own default."""

    name: str = "default"
    base: str = ""  # The Hugging Face name or the folder of the encoder to fine-tune.
    word_vectors: str = ""  # The path of a word2vec or GloVe file.
    doc2vec: bool = False
    epochs: int = 0
    minutes: float = 0

    @classmethod
    def of(cls, name: str, options: dict[str, Any]) -> "Choice":
        """With those of the options that this kind of model has."""
        return cls(name, **{option: options[option] for option in KINDS[name].options if options.get(option)})

    @property
    def learns_words(self) -> bool:
        return "word_vectors" in KINDS[self.name].options

    def as_json(self) -> dict[str, Any]:
        return {option: value for option, value in asdict(self).items() if value}
