"""Every threshold of the retention loop, in one object that is stored with the build."""

from dataclasses import dataclass, fields

from scalewright.errors import InputError
from scalewright.irt.constraints import MAX_FLOOR, MAX_SLOPE
from scalewright.irt.estimation import MAX_ITERATIONS


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The defaults follow Lalor, Wu and Yu (2016). docs/methods.md explains each field."""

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

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            low, high = _RANGES.get(field.name, (0, 10**9))
            if value is not None and not low <= value <= high:
                raise InputError(f"Policy: {field.name} must be from {low} to {high}, not {value}.")


_RANGES = {
    "min_items": (4, 10**9),
    "guessing": (0, MAX_FLOOR),
    "min_guessing": (0, MAX_FLOOR),
    "alpha": (0, 1),
    "min_slope": (0, MAX_SLOPE),
    "min_complete": (2, 10**9),
    "min_pair": (2, 10**9),
}
