"""Every threshold of the retention loop, in one object that is stored with the build."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from scalewright.errors import InputError
from scalewright.irt.constraints import MAX_FLOOR, MAX_SLOPE
from scalewright.irt.estimation import MAX_ITERATIONS

FLAT = 0.35  # a slope
SETTLED_MODELS = 50


class Threshold(NamedTuple):
    title: str
    meaning: str
    looser: Literal["lower", "higher"] | None  # the way in which it lets more through
    low: float = 0
    high: float = 10**9


@dataclass(frozen=True)
class ThresholdChange:
    name: str
    title: str
    before: float | None
    after: float | None
    loosened: bool


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The defaults follow Lalor, Wu and Yu (2016). `THRESHOLDS` explains each field."""

    min_answers: int = 200
    min_items: int = 10
    provisional_below: int = 500
    min_eigenvalue_ratio: float = 3.0
    guessing: float | None = None
    min_guessing: float = 0.01
    alpha: float = 0.05
    min_slope: float = 0.715
    min_item_rmsea: float = 0.03
    min_dependence: float = 0.10
    min_complete: int = 200
    min_pair: int = 100
    max_iterations: int = MAX_ITERATIONS
    # The respondents are models on a benchmark. The next two then replace the thresholds above.
    benchmark: bool = False
    min_models: int = 40
    flat_below: float = FLAT

    def __post_init__(self) -> None:
        for name, (*_, low, high) in THRESHOLDS.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"Policy: {name} must be from {low} to {high}, not {value}.")

        for name in sorted(THRESHOLDS.keys() - self.in_force):
            if getattr(self, name) != getattr(Policy, name):
                kind = "does not apply to" if self.benchmark else "applies only to"
                raise InputError(f"Policy: {name} ({THRESHOLDS[name].title}) {kind} a benchmark.")

    @classmethod
    def of(cls, given: Policy | str | None) -> Policy:
        if given in (None, "default", "benchmark"):
            return cls(benchmark=given == "benchmark")
        if not isinstance(given, Policy):
            raise InputError(
                f"`policy` must be a scalewright.Policy or 'benchmark', not {given!r}."
            )
        return given

    @property
    def needed_answers(self) -> int:
        return self.min_models if self.benchmark else self.min_answers

    @property
    def settled_from(self) -> int:
        return SETTLED_MODELS if self.benchmark else self.provisional_below

    @property
    def lowest_slope(self) -> float:
        return self.flat_below if self.benchmark else self.min_slope

    @property
    def in_force(self) -> dict[str, Threshold]:
        """The thresholds that a build under this policy consults."""
        shared = ("min_items", "guessing", "max_iterations")
        return {
            name: threshold
            for name, threshold in THRESHOLDS.items()
            if name in shared or (name in ("min_models", "flat_below")) == self.benchmark
        }

    def changes(self, since: Policy | None = None) -> list[ThresholdChange]:
        """How this differs from another policy, or from the defaults."""
        found = []
        if since and since.benchmark != self.benchmark:
            sides = since.benchmark, self.benchmark
            found.append(ThresholdChange("benchmark", "Benchmark of models", *sides, False))
        for name, threshold in self.in_force.items():
            before, after = getattr(since or Policy(), name), getattr(self, name)
            if before != after:
                way = threshold.looser and ("lower" if after < before else "higher")
                loosened = way is not None and way == threshold.looser
                found.append(ThresholdChange(name, threshold.title, before, after, loosened))
        return found


THRESHOLDS = {
    "min_slope": Threshold(
        "Lowest slope", "A flatter item says too little about ability.", "lower", high=MAX_SLOPE
    ),
    "alpha": Threshold(
        "Significance level", "For every test, after Holm's correction.", "lower", high=1
    ),
    "min_item_rmsea": Threshold(
        "Misfit that removes an item", "Its RMSEA, if the misfit is significant.", "higher"
    ),
    "min_dependence": Threshold(
        "Dependence that removes an item", "√(X²/N) of a pair, if it is significant.", "higher"
    ),
    "min_eigenvalue_ratio": Threshold(
        "Lowest eigenvalue ratio", "Under this, the items may measure two abilities.", "lower"
    ),
    "min_answers": Threshold("Answers per item", "An item with fewer is set aside.", "lower"),
    "min_items": Threshold("Items in a scale", "Fewer make no scale.", "lower", low=4),
    "provisional_below": Threshold(
        "Respondents for a settled scale", "With fewer, it is marked provisional.", "lower"
    ),
    "guessing": Threshold(
        "Fixed guessing floor", "If not given, each item is tested for one.", None, high=MAX_FLOOR
    ),
    "min_guessing": Threshold(
        "Lowest guessing floor tested", "A lower one is taken to be 0.", None, high=MAX_FLOOR
    ),
    "min_complete": Threshold(
        "Respondents to test fit", "They must have answered the same items.", "higher", low=2
    ),
    "min_pair": Threshold(
        "Respondents to test a pair", "They must have answered both items.", "higher", low=2
    ),
    "max_iterations": Threshold("Iterations", "A fit that needs more has not converged.", None),
    "min_models": Threshold(
        "Benchmarks: models per item", "An item with fewer is set aside.", "lower"
    ),
    "flat_below": Threshold(
        "Benchmarks: lowest slope",
        "A flatter item is flagged, and left out of θ.",
        "lower",
        high=MAX_SLOPE,
    ),
}
