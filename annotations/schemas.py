"""A study's settings as typed JSON, for the API and the study file. The model checks the values."""

from typing import TYPE_CHECKING

from ninja import Schema
from ninja.orm import create_schema
from pydantic import ConfigDict

from annotations.models import Study
from annotations.models.studies import SETTING_NAMES, STUDY_RULES


class Strict(Schema):
    """A misspelt field is an error, not a setting that silently keeps its default."""

    model_config = ConfigDict(extra="forbid")


if TYPE_CHECKING:
    _Plain = Strict
else:
    _Plain = create_schema(
        Study,
        name="PlainSettings",
        fields=[name for name in SETTING_NAMES if name not in ("countries", *STUDY_RULES)],
        optional_fields="__all__",
        base_class=Strict,
    )


class Settings(_Plain):
    countries: list[str] = []
    not_after: list[int] = []
    only_after: list[int] = []
