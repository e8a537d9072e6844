"""Every control of the identifier, in one object that is saved as a `.profile.json`."""

import json
import os
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from scalewright.errors import InputError
from scalewright.formats.files import Source, decode, first_fault, name_of, read_bytes, write_whole

FORMAT = "scalewright.language-profile"
VERSION = 1

Share = Annotated[float, Field(ge=0, le=1)]


class Profile(BaseModel):
    """docs/language.md explains each field."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal["scalewright.language-profile"] = "scalewright.language-profile"
    version: Literal[1] = 1
    tuned_on: str | None = None  # "shipped", or the checksum of other models
    classic: bool = False
    candidates: list[str] = []
    max_ngrams: Annotated[int, Field(ge=1, le=10**6)] | None = None
    min_freq: Annotated[int, Field(ge=0)] = 0
    min_length: Annotated[int, Field(ge=0)] = 0
    results_ratio: Annotated[float, Field(ge=1)] = 1.05
    max_returned: Annotated[int, Field(ge=1)] = 10
    max_proportion: Share = 1.0
    min_confidence: Share | None = None
    min_confidence_for: dict[str, Share] = {}
    boosts: dict[str, Annotated[float, Field(ge=0, lt=1)]] = {}
    priors: dict[str, Annotated[float, Field(gt=0, le=10**12)]] = {}
    others: Annotated[float, Field(ge=0, lt=1)] = 0.01
    temperature: Annotated[float, Field(ge=0.01, le=100)] = 1.0

    @model_validator(mode="after")
    def _only_classic_counts(self) -> Self:
        if self.min_freq and not self.classic:
            raise ValueError("min_freq needs classic, since only that counts a text's n-grams")
        return self

    def changed(self, **controls: Any) -> Profile:
        try:
            return Profile.model_validate(self.model_dump() | controls)
        except ValidationError as error:
            raise InputError(f"A control is wrong {first_fault(error)}.") from error

    def dumps(self) -> str:
        return self.model_dump_json(indent=1)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_whole(path, self.dumps() + "\n")

    @classmethod
    def load(cls, source: Source) -> Profile:
        return cls.loads(decode(name_of(source), read_bytes(source)), name_of(source))

    @classmethod
    def loads(cls, text: str, name: str = "The text") -> Profile:
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not a profile: it is not JSON ({error}).") from error
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f"{name} is not a profile: its 'format' is not '{FORMAT}'.")
        if (version := content.get("version")) != VERSION:
            raise InputError(f"{name} is in format version {version}. Upgrade Scalewright.")
        try:
            return cls.model_validate(content)
        except ValidationError as error:
            raise InputError(f"{name} is damaged {first_fault(error)}.") from error
