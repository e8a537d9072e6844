"""Figures and verdicts as a reader who is no psychometrician would want them."""

from scalewright.evaluation.results import Estimate, Result
from scalewright.irt import rules
from scalewright.irt.records import Verdict

COLUMNS = ["θ", "95% interval", "Percentile", "95% interval", "Accuracy"]

# What each verdict means, and what to do about it.
VERDICTS = {
    Verdict.USABLE: (
        "These answers make a scale",
        "The kept items work together, so a system that answers them can be placed among {who}.",
    ),
    Verdict.NOT_CONVERGED: (
        "No scale: the calculation did not settle",
        "Its figures cannot be trusted. Look for a kept item whose curve is a step, collect more "
        "answers, or allow more iterations.",
    ),
    Verdict.MULTIDIMENSIONAL: (
        "No scale: the items test more than one thing",
        "People who are good at some of them are not the ones who are good at the rest, so one "
        "score would mislead. Split the items, or leave out the odd group.",
    ),
    Verdict.TOO_FEW_ITEMS: (
        "No scale: too few of the items work",
        "Check the gold labels of the items that were removed, or add more items.",
    ),
    Verdict.TOO_LITTLE_DATA: (
        "No scale: there are too few answers",
        "Collect more answers, and build again.",
    ),
}
# The question that each rule asks, and the name of its statistic.
RULES = {
    rules.FEW_ANSWERS: ("Does it have enough answers?", "answers"),
    rules.DISCRIMINATION: ("Do the abler do better on it?", "slope a"),
    rules.ITEM_FIT: ("Do the answers follow its curve?", "misfit X²"),
    rules.DEPENDENCE: ("Does it stand apart from the other items?", "X²"),
}


def figure(value: float | None, places: int = 2) -> str:
    return "–" if value is None else f"{value:z,.{places}f}".replace("-", "−")


def percent(value: float | None, places: int = 0) -> str:
    return "–" if value is None else f"{value:.{places}%}"


def points(change: float | None) -> str:
    """A change in accuracy, with its sign."""
    return "–" if change is None else f"{100 * change:+z.1f}".replace("-", "−")


def p_value(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else figure(value, 3)


def percentile(value: float) -> str:
    """Nobody is at exactly the 0th or the 100th, and rounding must not say so."""
    return "< 0.1" if value < 0.1 else "> 99.9" if value > 99.9 else f"{value:.1f}"


def size(n: float) -> str:
    thousands = sum(n >= 1000**power for power in range(1, 5))
    return f"{n / 1000**thousands:.4g}{' kMBT'[thousands].strip()}"


def reliability(value: float, who: str) -> str:
    grade = "very well" if value >= 0.9 else "well" if value >= 0.8 else "fairly well"
    return f"tells {who} apart {grade if value >= 0.7 else 'only roughly'}"


def overall_fit(rmsea: float) -> str:
    grade = "closely" if rmsea <= 0.05 else "adequately" if rmsea <= 0.089 else "poorly"
    return f"the model fits {grade}"


def figures(estimate: Estimate) -> list[str]:
    """One estimate as text, under `COLUMNS`."""
    if (place := estimate["percentile"]) is None:
        return ["–"] * (len(COLUMNS) - 1) + [percent(estimate["accuracy"], 1)]
    return [
        figure(estimate["theta"]),
        f"{figure(estimate['theta_low'])} to {figure(estimate['theta_high'])}",
        percentile(place),
        f"{estimate['percentile_low']:.0f} to {estimate['percentile_high']:.0f}",
        percent(estimate["accuracy"], 1),
    ]


def notes(result: Result) -> list[str]:
    """The headline's note, then those of the other subscales."""
    others = [part for name, part in result["subscales"].items() if name != result["subscale"]]
    return [part["note"] for part in [result, *others] if part["note"]]
