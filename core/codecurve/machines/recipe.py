"""All that makes a language model one coder and not another."""

from dataclasses import dataclass, replace
from typing import Any

from codecurve.machines.form import Form, FormQuestion

_NAMED = {"form": "codebook", "max_tokens": "longest answer", "neighbours": "number of neighbours"}


@dataclass(frozen=True)
class ModelRecipe:
    model: str  # as it is asked for
    prompt: str
    form: Form
    temperature: float
    max_tokens: int
    neighbours: int

    def differences(self, other: "ModelRecipe") -> list[str]:
        return [_NAMED.get(name, name) for name, value in vars(self).items() if value != getattr(other, name)]

    @classmethod
    def of(cls, plain: dict[str, Any]) -> "ModelRecipe":
        """From JSON."""
        return replace(cls(**plain), form=tuple(FormQuestion(**question) for question in plain["form"]))
