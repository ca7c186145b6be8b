"""Every kind of model that a label set can use. Serving needs only this; training is in `learn.models.training`."""

from learn.models.choice import KINDS, Choice
from learn.models.serving import Model, read_model, write_model

__all__ = ["KINDS", "Choice", "Model", "read_model", "write_model"]
