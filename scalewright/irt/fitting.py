"""`scalewright.fit`: one model for one set of responses."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from scalewright.errors import ConvergenceWarning, DesignWarning, InputError, count, some_of
from scalewright.irt.constraints import MAX_FLOOR, Constraints
from scalewright.irt.curves import a_b_c
from scalewright.irt.estimation import MAX_ITERATIONS, Estimate, estimate
from scalewright.irt.inputs import ResponsesLike, as_responses
from scalewright.irt.person_fit import lz
from scalewright.irt.responses import Responses
from scalewright.irt.scoring import align, scores
from scalewright.irt.standard_errors import standard_errors

MODELS = ("1PL", "2PL", "3PL")
type PerItem = Sequence[Any] | Mapping[Any, Any] | pd.Series

_PARAMETERS = pd.Index(["a", "b", "c"])


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Item parameters at the maximum of the marginal likelihood, times any priors."""

    estimate: Estimate
    columns: pd.Index  # every item given, fitted or not
    set_aside: dict[Hashable, str]  # items left out of the fit, and why

    @cached_property
    def items(self) -> pd.DataFrame:
        """Discrimination `a`, difficulty `b` and guessing floor `c`, by item."""
        table = a_b_c(self.estimate.parameters)
        return pd.DataFrame(table, index=self.estimate.responses.items, columns=_PARAMETERS)

    @property
    def log_likelihood(self) -> float:
        return self.estimate.log_likelihood

    @property
    def n_parameters(self) -> int:
        return self.estimate.constraints.n_parameters

    @property
    def converged(self) -> bool:
        return self.estimate.converged

    @property
    def priors(self) -> bool:
        return bool(self.estimate.constraints.priors)

    @property
    def connected(self) -> bool:
        return self.estimate.responses.n_groups == 1

    @property
    def message(self) -> str:
        """How the fit ended, and whether it has priors or a disconnected design."""
        return " ".join([self.estimate.outcome(), *self.estimate.notes()])

    def standard_errors(self) -> pd.DataFrame:
        """Like `items`, plus the intercept `d` = −a·b. NaN if fixed, on a bound or unidentified."""
        table = standard_errors(self.estimate)
        return pd.DataFrame(table, index=self.items.index, columns=[*_PARAMETERS, "d"])

    def score(self, responses: ResponsesLike) -> pd.DataFrame:
        """Ability, its standard error and the percentile of each respondent."""
        aligned = align(responses, self.items.index, self.columns)
        found = scores(aligned, self.estimate.parameters, self.estimate.responses.n_respondents)
        return pd.DataFrame(found, aligned.respondents)

    def person_fit(self, responses: ResponsesLike) -> "pd.Series[float]":
        """Each respondent's lz: about standard normal, and far below 0 for an unlikely pattern."""
        aligned = align(responses, self.items.index, self.columns)
        return pd.Series(lz(aligned, self.estimate.parameters), aligned.respondents, name="lz")

    def __repr__(self) -> str:
        items = count(self.estimate.responses.n_items, "item")
        return f"<Fit of {items}, log-likelihood {self.log_likelihood:.2f}. {self.message}>"


def fit(
    responses: ResponsesLike,
    model: str | PerItem = "2PL",
    *,
    guessing: float | PerItem | None = None,
    priors: bool | None = None,
    max_iterations: int = MAX_ITERATIONS,
) -> Fit:
    """Fit P(correct) = c + (1 − c) / (1 + exp(−a(θ − b))), with θ standard normal.

    Parameters
    ----------
    responses : DataFrame or array
        A row per respondent and a column per item, holding 1, 0 or NaN; or a long
        DataFrame with the columns `respondent`, `item` and `correct`.
    model : "1PL", "2PL" or "3PL", or one of these per item
        The 1PL items share one estimated slope. Items left out of a mapping are 2PL.
    guessing : number, or one per item
        Fixes c, under any model. Items given None, or left out of a mapping, follow `model`.
    priors : bool or None
        Whether to put weak priors on the items. By default, only if the answers need them.
    max_iterations : int
        A fit that stops here warns, and its `converged` is False.
    """
    data = as_responses(responses)
    models = np.array(_per_item(model, data.items, "model", default="2PL"), dtype=str)
    if unknown := set(models.tolist()) - set(MODELS):
        raise InputError(
            f"Unknown model {some_of(sorted(unknown))}. Choose from {some_of(MODELS)}."
        )
    fixed = np.array(_per_item(guessing, data.items, "guessing", default=None), dtype=float)
    if ((fixed < 0) | (fixed > MAX_FLOOR)).any():
        raise InputError(f"A fixed guessing value must be between 0 and {MAX_FLOOR}.")

    columns, varies, set_aside = data.items, ~data.constant, constant_items(data)
    if set_aside:
        data, models, fixed = data.take_items(varies), models[varies], fixed[varies]
    constraints = Constraints.of((models == "3PL") & np.isnan(fixed), tied=models == "1PL")
    # A few items have so few answer patterns that several sets of parameters give the same ones.
    if data.n_items < 3 or constraints.n_parameters >= 2**data.n_items:
        raise InputError(
            f"The model is not identified by {count(data.n_items, 'item')} with both right and "
            "wrong answers. It needs at least 3, or 4 to estimate guessing."
        )
    result = estimate(
        data.without_absentees(),
        replace(constraints, priors="they were asked for") if priors else constraints,
        np.nan_to_num(fixed),
        max_iterations,
        may_add_priors=priors is None,
    )
    if not result.converged:
        warnings.warn(result.outcome(), ConvergenceWarning, stacklevel=2)
    if result.responses.n_groups > 1:
        warnings.warn(result.notes()[-1], DesignWarning, stacklevel=2)
    return Fit(result, columns, set_aside)


def constant_items(responses: Responses) -> dict[Hashable, str]:
    """Name the items that say nothing about ability, each with the reason."""
    reasons = {}
    for item in np.flatnonzero(responses.constant).tolist():
        outcome = "right" if responses.right_per_item[item] else "wrong"
        answered = responses.answers_per_item[item]
        reasons[responses.items[item]] = (
            f"Everyone got it {outcome}." if answered else "Nobody answered it."
        )
    return reasons


def _per_item(given: Any, items: pd.Index, name: str, default: Any) -> list[Any]:
    if isinstance(given, Mapping | pd.Series):
        by_item = dict(given)
        if unknown := [item for item in by_item if item not in items]:
            raise InputError(f"`{name}` names items that are not in the data: {some_of(unknown)}.")
        return [by_item.get(item, default) for item in items]
    if np.ndim(given) == 0:
        return [given] * len(items)
    if len(given) != len(items):
        raise InputError(f"`{name}` has {count(len(given), 'value')} for {len(items)} items.")
    return list(given)
