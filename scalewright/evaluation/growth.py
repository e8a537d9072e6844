"""How families of systems gain on easy and on hard items as their training sets grow."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from scalewright.evaluation.logistic import clustered_errors, logistic_fits
from scalewright.evaluation.results import Families, Result, rows_of
from scalewright.formats.tags import TAGS
from scalewright.irt.responses import Mask
from scalewright.irt.scale import Scale
from scalewright.tasks.key import plain

TERMS = ["intercept", "difficulty", "log_size", "interaction"]


@dataclass(frozen=True, eq=False)
class Growth:
    fits: pd.DataFrame  # by family and term: estimate, se
    changes: pd.DataFrame  # by family, items (easy or hard) and size: accuracy, step, cumulative
    left_out: list[str]  # systems with only one of the tags, or with items unanswered


def growth(scale: Scale, systems: pd.DataFrame, correct: Mask) -> Growth:
    """Compare `systems`, which have the columns `family`, `training_size`, `answered`, `theta`.

    `correct` has the outcomes of their answers, system by system, in the scale's order.

    Each family gets logit P(correct) = β₀ + β₁·b + β₂·ln(size) + β₃·b·ln(size), which is NaN
    with only one size. The easy items are those up to the scale's median difficulty. `step` is
    the change in accuracy since the size before, and `cumulative` since the smallest.
    """
    tagged, answered = systems[TAGS].notna(), systems["answered"].to_numpy()
    # A system that skips the hard items would seem to have gained on them.
    is_complete = (answered == len(scale.items)) & systems["theta"].notna().to_numpy()
    used = tagged.all(axis=1).to_numpy() & is_complete
    left_out = list(map(str, systems.index[tagged.any(axis=1).to_numpy() & ~used]))
    systems, known = systems[used], scale.difficulties.notna().to_numpy()
    outcome = correct[np.repeat(used, answered)].reshape(-1, len(known))[:, known].ravel()
    system, items = np.divmod(np.arange(len(outcome)), known.sum())

    family_of, _ = pd.factorize(systems["family"].map(plain))
    families, folded = systems["family"].groupby(family_of).first().to_numpy(), family_of[system]
    b = scale.difficulties.to_numpy()[known][items]
    size = systems["training_size"].to_numpy(dtype=float)[system]
    design = np.column_stack([np.ones(len(b)), b, np.log(size), b * np.log(size)])
    estimates = logistic_fits(design, outcome, folded, len(families))
    errors = np.full_like(estimates, np.nan)
    for family in np.flatnonzero(~np.isnan(estimates[:, 0])):
        own = folded == family
        # A family's systems stumble on the same items, so their answers are not independent.
        errors[family] = clustered_errors(design[own], outcome[own], estimates[family], items[own])
    fits = pd.DataFrame(
        {"estimate": estimates.ravel(), "se": errors.ravel()},
        pd.MultiIndex.from_product([list(families), TERMS], names=["family", "term"]),
    )

    half = np.where(b <= scale.difficulties.median(), "easy", "hard")
    accuracy = pd.Series(outcome, dtype=float).groupby([families[folded], half, size]).mean()
    accuracy = accuracy.rename_axis(["family", "items", "training_size"])
    curves = accuracy.groupby(level=["family", "items"])
    changes = {"step": curves.diff(), "cumulative": accuracy - curves.transform("first")}
    return Growth(fits, pd.DataFrame({"accuracy": accuracy} | changes), left_out)


def families_of(scale: Scale, results: Iterable[Result]) -> Families | None:
    """`growth` as plain data, from results that hold their items. None if none has a tag."""
    if not (tagged := [r for r in results if r["family"] or r["training_size"]]):
        return None
    systems = pd.DataFrame(tagged, columns=["system", *TAGS, "answered", "theta"]).set_index(
        "system"
    )
    correct = np.array([answer["correct"] for r in tagged for answer in r["items"]], dtype=bool)
    found = growth(scale, systems, correct)
    fits, changes = (rows_of(table.reset_index()) for table in (found.fits, found.changes))
    return Families(
        fits=fits, changes=changes, left_out=found.left_out, difficulty_range=scale.difficulty_range
    )
