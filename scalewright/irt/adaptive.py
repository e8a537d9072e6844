"""Adaptive tests: ask the item that says most about this respondent, until θ is precise enough.

References
----------
van der Linden (1998). Bayesian item selection criteria for adaptive testing. Psychometrika, 63,
201-216.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from scalewright.errors import InputError, count
from scalewright.irt.accuracy import Leaderboard
from scalewright.irt.constraints import Constraints
from scalewright.irt.curves import SLOPE, Curves, Grid
from scalewright.irt.estimation import estimate
from scalewright.irt.holdout import HeldOut, held_out
from scalewright.irt.inputs import as_answers, as_responses
from scalewright.irt.priors import FOR_BENCHMARKS
from scalewright.irt.responses import Floats, Ints, ItemId, Mask, Responses
from scalewright.irt.scale import Scale
from scalewright.irt.short_forms import MOST_ITEMS, is_whole, require_bank, with_accuracy

FINEST_SE, LIMIT = 0.01, 8.0
CONTROLS = 10


@dataclass(frozen=True, eq=False, repr=False)
class AdaptiveResult:
    answers: pd.DataFrame  # by item, as asked: subscale, correct, and theta and se after it
    score: "pd.Series[Any]"  # a row of `Scale.score`; on a benchmark, of `ShortForm.score`
    reached: bool  # whether every subscale's se came down to the one asked for
    held_out: HeldOut | None  # only on a benchmark

    def __repr__(self) -> str:
        theta = f"θ = {self.score['theta']:.2f} ± {self.score['se']:.2f}"
        rest = "" if self.reached else ", short of the precision asked for"
        return f"<{theta} from {count(len(self.answers), 'item')}{rest}. {self.held_out or ''}>"


@dataclass(frozen=True)
class StoppingRule:
    se: float
    max_items: int  # on each subscale

    def __post_init__(self) -> None:
        if not (isinstance(self.se, Real) and (self.se == 0 or FINEST_SE <= self.se < 1)):
            raise InputError(f"`se` must be from {FINEST_SE} to under 1, or 0 to ask `max_items`.")
        if not is_whole(self.max_items, MOST_ITEMS):
            raise InputError(f"`max_items` must be a whole number from 1 to {MOST_ITEMS:,}.")

    def steps(
        self, parameters: Floats, n: int, ask: Callable[[Ints, Ints], Floats]
    ) -> Iterator[tuple[Ints, Ints, Floats, Floats, Floats]]:
        """Test `n` respondents together. Yield who was asked what, the outcomes, θ and its se.

        `ask` gives 1, 0 or NaN for each respondent and item. The next item is the one with the
        most information, averaged over the posterior.
        """
        length = min(self.max_items, len(parameters))
        # An item that is among the best at no ability would never be chosen.
        rough = Curves(parameters, Grid.resolving(np.array([20.0]), LIMIT)).item_information()
        useful = np.unique(np.argpartition(-rough, length - 1, axis=0)[:length])
        most = np.sort(rough[useful], axis=0)[-length:].sum(axis=0).max()
        grid = Grid.resolving(np.array([min(most, (self.se or FINEST_SE) ** -2) + 30]), LIMIT)
        curves = Curves(parameters[useful], grid)
        information, logs = curves.item_information(), np.log([curves.wrong, curves.right])
        log_joint, rows = np.tile(grid.log_weights, (n, 1)), np.arange(n)
        unasked = np.ones((n, len(useful)), dtype=bool)
        posterior = softmax(log_joint, axis=1)
        for _ in range(length):
            chosen = np.where(unasked[rows], posterior @ information.T, -1).argmax(axis=1)
            unasked[rows, chosen], outcomes = False, ask(rows, useful[chosen])
            log_joint[rows] += logs[(outcomes == 1) * 1, chosen] * ~np.isnan(outcomes)[:, None]
            posterior = softmax(log_joint[rows], axis=1)
            theta = posterior @ grid.theta
            se = np.sqrt(posterior @ grid.theta**2 - theta**2)
            yield rows, useful[chosen], outcomes, theta, se
            rows, posterior = rows[se > self.se], posterior[se > self.se]
            if not rows.size:
                return

    def held_out(self, scale: Scale) -> HeldOut:
        """Calibrate the benchmark anew without some models, and test those."""

        def test(known: Leaderboard, others: np.ndarray) -> Mask:
            asked = np.zeros(others.shape, dtype=bool)
            items, parameters = _calibrated(known, scale)
            answers = others[:, items].astype(float)
            for rows, chosen, *_ in self.steps(parameters, len(others), lambda r, c: answers[r, c]):
                asked[rows, items[chosen]] = True
            return asked

        return held_out(require_bank(scale), test)


def _calibrated(known: Leaderboard, scale: Scale) -> tuple[Ints, Floats]:
    """The positions and parameters of the items that these models alone would make a scale of."""
    data = Responses.from_matrix(known.given, *map(pd.RangeIndex, known.given.shape))
    varies = np.flatnonzero(~data.constant)
    constraints = replace(Constraints.of(np.zeros(len(varies), dtype=bool)), priors=FOR_BENCHMARKS)
    floors = np.full(len(varies), scale.policy.guessing or 0.0)
    parameters = estimate(data.take_items(varies), constraints, floors).parameters
    sound = parameters[:, SLOPE] >= min(scale.policy.flat_below, parameters[:, SLOPE].max())
    return varies[sound], parameters[sound]


def _controls(scale: Scale, asked: dict[ItemId, float]) -> list[ItemId]:
    """Being right on one gold label alone looks like always giving it. Easy others will tell."""
    if not (scale.key and scale.needs_unmasking):
        return []
    gold = scale.key.gold
    labels = {gold[str(item)] for item, correct in asked.items() if correct == 1}
    if len(labels := labels or {gold[str(item)] for item in asked}) > 1:
        return []
    others = [*scale.controls, *scale.items["b"].sort_values(kind="stable").index.tolist()]
    return [i for i in others if gold[str(i)] not in labels and i not in asked][:CONTROLS]


def adaptive_test(
    scale: Scale, answer: Callable[[ItemId], object], rule: StoppingRule, trial: HeldOut | None
) -> AdaptiveResult:
    def graded(item: ItemId) -> float:
        if not pd.api.types.is_scalar(given := answer(item)):
            kind = type(given).__name__
            raise InputError(f"The answering function gave a {kind} for '{item}', not one answer.")
        cell = pd.DataFrame([[given]], ["the answering function"], [item], dtype=object)
        is_text = scale.key and scale.key.form and isinstance(given, str)  # as "1" may be
        said = as_answers(cell, scale.key, coded=False) if is_text else cell
        return float(as_responses(said, scale.key).to_frame().to_numpy().item())

    log: list[tuple[Any, ...]] = []
    reached = True
    for part in scale.subscales:

        def ask(_: Ints, chosen: Ints, ids: pd.Index = part.ids) -> Floats:
            return np.array([graded(ids[chosen].tolist()[0])])

        for _, chosen, *figures in rule.steps(part.parameters, 1, ask):
            log.append((part.items[chosen.item()].id, part.name, *(x.item() for x in figures)))
        reached &= log[-1][-1] <= rule.se
    controls = _controls(scale, {item: correct for item, _, correct, *_ in log})
    log += [(item, "control", graded(item), np.nan, np.nan) for item in controls]

    answers = pd.DataFrame(log, columns=["item", "subscale", "correct", "theta", "se"])
    answers = answers.set_index("item")
    given = Responses.from_matrix(
        answers[["correct"]].to_numpy().T, pd.RangeIndex(1), answers.index
    )
    data, found, _ = scale.scores_on(given, answers.index)
    found = with_accuracy(found, data, scale, trial) if trial else found
    return AdaptiveResult(answers, pd.DataFrame(found).iloc[0].rename(None), reached, trial)
