"""From the evidence for an article to the probability that it answers the message."""

from dataclasses import asdict, dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Calibration:
    slope: float = 10.0
    midpoint: float = 0.75

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored)
