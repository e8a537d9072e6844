"""What a run is trained with, and the record that it keeps of itself."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from scalewright.errors import InputError, some_of
from scalewright.formats.files import first_fault, read_bytes, write_whole

DEFAULT_ENCODER = "google-bert/bert-base-chinese"
FROM_SCRATCH = ("lstm", "bow")
PAIR_TASKS = ("snli", "afqmc", "cmnli", "ocnli")

# Where a task departs from the defaults below. The rates are those of CLUE's own runs, and the
# rest is the original baseline's.
_BY_TASK: dict[str, dict[str, Any]] = {
    "cmnli": {"learning_rate": 3e-5},
    "wsc": {"epochs": 30},
    "csl": {"learning_rate": 1e-5},
    "cmrc2018": {"max_length": 512, "batch_size": 16, "accumulate": 2, "learning_rate": 3e-5},
    "c3": {"max_length": 512, "batch_size": 4, "accumulate": 4},
    "chid": {"max_length": 64, "batch_size": 12, "accumulate": 2, "epochs": 5},
    "cluener": {"max_length": 256},
}


class Settings(BaseModel, frozen=True, extra="forbid"):
    task: str
    model: str
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    accumulate: PositiveInt = 1
    max_length: Annotated[int, Field(ge=16)] = 128
    learning_rate: Annotated[float, Field(gt=0, le=1)] = 2e-5
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    mixed_precision: bool = True


def settings_for(task: str, model: str | None = None, **chosen: Any) -> Settings:
    """The task's own settings, but for those `chosen`. None chooses nothing."""
    model = model or ("lstm" if task == "snli" else DEFAULT_ENCODER)
    usual = _BY_TASK.get(task, {})
    if model in FROM_SCRATCH:
        if task not in PAIR_TASKS:
            raise InputError(f"The model '{model}' takes pairs of texts: {some_of(PAIR_TASKS)}.")
        usual = {"learning_rate": 2e-3, "mixed_precision": False}
    given = {name: value for name, value in chosen.items() if value is not None}
    try:
        return Settings(task=task, model=model, **usual | given)
    except ValidationError as error:
        raise InputError(f"A setting cannot be used, {first_fault(error)}.") from error


class Epoch(BaseModel):
    number: int
    loss: float
    dev: dict[str, float]  # the main metric first

    @property
    def score(self) -> float:
        return next(iter(self.dev.values()))


class Run(BaseModel):
    """A run's `run.json`."""

    format: Literal["scalewright.baseline"] = "scalewright.baseline"
    version: Literal[1] = 1
    settings: Settings
    data: str  # a digest of the training and dev examples
    training_size: int
    epochs: list[Epoch] = []

    @property
    def best(self) -> Epoch:
        return max(self.epochs, key=lambda epoch: epoch.score)

    @property
    def family(self) -> str:
        return Path(self.settings.model).name

    @property
    def system(self) -> str:
        return f"{self.family}-{self.training_size}"

    def save(self, folder: Path) -> None:
        write_whole(folder / "run.json", self.model_dump_json(indent=2) + "\n")

    @classmethod
    def load(cls, folder: Path) -> Run:
        try:
            return cls.model_validate_json(read_bytes(folder / "run.json"))
        except ValidationError as error:
            raise InputError(f"{folder / 'run.json'} is no run's, {first_fault(error)}.") from error
