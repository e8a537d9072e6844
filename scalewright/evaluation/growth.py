"""How families of systems gain on easy and on hard items as their training sets grow."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scalewright.evaluation.logistic import clustered_errors, logistic_fits
from scalewright.evaluation.results import Families, Result, rows_of
from scalewright.irt.scale import Scale

TERMS = ["intercept", "difficulty", "log_size", "interaction"]


@dataclass(frozen=True, eq=False)
class Growth:
    fits: pd.DataFrame  # by family and term: estimate, se
    changes: pd.DataFrame  # by family, items (easy or hard) and size: accuracy, step, cumulative


def growth(scale: Scale, answers: pd.DataFrame) -> Growth:
    """Take a row per answer: `family`, `training_size`, `item`, `difficulty` and `correct`.

    Each family gets logit P(correct) = β₀ + β₁·b + β₂·ln(size) + β₃·b·ln(size), which is NaN
    with only one size. The easy items are those up to the scale's median difficulty. `step` is
    the change in accuracy since the size before, and `cumulative` since the smallest.
    """
    answers = answers.dropna(subset=["family", "training_size"])
    folded, _ = pd.factorize(answers["family"].astype(str).str.casefold())
    families = answers["family"].groupby(folded).first().to_numpy()
    b, size, correct = answers[["difficulty", "training_size", "correct"]].to_numpy(float).T
    design = np.column_stack([np.ones(len(b)), b, np.log(size), b * np.log(size)])
    estimates = logistic_fits(design, correct, folded, len(families))
    errors, (items, _) = np.full_like(estimates, np.nan), pd.factorize(answers["item"])
    for family in np.flatnonzero(~np.isnan(estimates[:, 0])):
        own = folded == family
        # A family's systems stumble on the same items, so their answers are not independent.
        errors[family] = clustered_errors(design[own], correct[own], estimates[family], items[own])
    fits = pd.DataFrame(
        {"estimate": estimates.ravel(), "se": errors.ravel()},
        pd.MultiIndex.from_product([list(families), TERMS], names=["family", "term"]),
    )

    half = np.where(b <= scale.items["b"].median(), "easy", "hard")
    accuracy = pd.Series(correct).groupby([families[folded], half, size]).mean()
    accuracy = accuracy.rename_axis(["family", "items", "training_size"])
    curves = accuracy.groupby(level=["family", "items"])
    changes = {"step": curves.diff(), "cumulative": accuracy - curves.transform("first")}
    return Growth(fits, pd.DataFrame({"accuracy": accuracy} | changes))


def families_of(scale: Scale, results: Iterable[Result]) -> Families | None:
    """`growth` as plain data, from results that hold their items. None if none has both tags."""
    answers = [
        (result["family"], result["training_size"], a["item"], a["difficulty"], a["correct"])
        for result in results
        if result["family"] and result["training_size"]
        for a in result["items"]
    ]
    if not answers:
        return None
    columns = ["family", "training_size", "item", "difficulty", "correct"]
    found = growth(scale, pd.DataFrame(answers, columns=columns))
    fits, changes = (rows_of(table.reset_index()) for table in (found.fits, found.changes))
    return {"fits": fits, "changes": changes, "difficulty_range": scale.difficulty_range}
