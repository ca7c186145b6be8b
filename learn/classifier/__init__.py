"""The default text classifier. Serving needs only this package; training is in `learn.classifier.training`."""

from learn.classifier.evaluation import Evaluation
from learn.classifier.examples import Examples, TrainingError, definition_texts
from learn.classifier.features import Features
from learn.classifier.file import ModelFileError
from learn.classifier.model import Classifier, Scores

__all__ = [
    "Classifier",
    "Evaluation",
    "Examples",
    "Features",
    "ModelFileError",
    "Scores",
    "TrainingError",
    "definition_texts",
]
