"""Weak priors on item parameters, and when the answers need them.

Each item is drawn towards the others, not towards fixed values:

    aⱼ / (the typical slope) ~ Normal(1, 0.4²)
    aⱼ·(bⱼ − the typical difficulty) ~ Normal(0, 3²)
    cⱼ − the typical floor ~ Normal(0, 0.08²), among the floors that are estimated

Shifting or stretching the ability scale then leaves the priors as they were. Fixed ones, on
thousands of items, would outweigh a few respondents and pull θ away from mean 0 and spread 1.
"""

from typing import NamedTuple

import numpy as np

from scalewright.errors import count
from scalewright.irt.curves import FLOOR, INTERCEPT, SLOPE
from scalewright.irt.responses import Floats, Mask, Responses

SLOPE_SD, INTERCEPT_SD, FLOOR_SD = 0.4, 3.0, 0.08
# Slopes of both signs have no typical value to be drawn to, so they also stop here.
STEEPEST = 8.0
USUAL_FLOOR = 0.15
TYPICAL_SLOPE_SD = 2.0  # with the weight of one item, so that not all can run away together

PLAIN_FROM = 200  # answers to the median item
LOPSIDED_BELOW = 25  # right answers, or wrong ones
FOR_BENCHMARKS = "a benchmark has few models for its items"


class Penalty(NamedTuple):
    """Minus the log prior, and its derivatives."""

    value: float
    gradient: Floats  # (n_items, n_parameters)
    block: Floats  # (n_parameters, n_parameters): any item's curvature, with the others held
    free_floors: Mask


def penalty(parameters: Floats, free_floors: Mask) -> Penalty:
    slopes, floors = parameters[:, :INTERCEPT], parameters[:, FLOOR]
    n_items, n_factors = slopes.shape
    # The typical values are those that make the penalty least, so they add nothing to its
    # gradient. Each is held finite by one made-up item.
    shrink = slopes[:, SLOPE].sum() / (np.vdot(slopes, slopes) + 1)
    middle = np.linalg.solve(
        slopes.T @ slopes + np.eye(n_factors), -parameters[:, INTERCEPT] @ slopes
    )
    odd_slope = (shrink * slopes - np.eye(n_factors)[SLOPE]) / SLOPE_SD
    at_middle = np.r_[middle, 1, 0] / INTERCEPT_SD
    odd_logit, common = parameters @ at_middle, 1 / (n_items * TYPICAL_SLOPE_SD**2)

    floor = (floors[free_floors].sum() + USUAL_FLOOR) / (free_floors.sum() + 1)
    odd_floor = (floors - floor) * free_floors / FLOOR_SD

    squares = np.sum(odd_slope**2) + np.sum(odd_logit**2) + common * np.sum(slopes**2)
    squares += (shrink / SLOPE_SD) ** 2 + middle @ middle / INTERCEPT_SD**2
    squares += odd_floor @ odd_floor + ((floor - USUAL_FLOOR) / FLOOR_SD) ** 2
    gradient = np.outer(odd_logit, at_middle)
    gradient[:, :INTERCEPT] += odd_slope * shrink / SLOPE_SD + common * slopes
    gradient[:, FLOOR] = odd_floor / FLOOR_SD
    own = np.r_[np.full(n_factors, (shrink / SLOPE_SD) ** 2 + common), 0, FLOOR_SD**-2]
    block = np.outer(at_middle, at_middle) + np.diag(own)
    return Penalty(float(squares / 2), gradient, block, free_floors)


def indifference(parameters: Floats, cost: Penalty) -> Floats:
    """The curvature that the items' blocks overstate, for moves that all of them make together."""
    moves = np.zeros((2, *parameters.shape))
    moves[0, :, SLOPE] = moves[1, :, INTERCEPT] = parameters[:, SLOPE]
    resisted = (moves @ cost.block).reshape(2, -1)
    of_scale = resisted.T @ np.linalg.pinv(resisted @ moves.reshape(2, -1).T) @ resisted
    floors = np.outer(cost.free_floors, np.eye(3)[FLOOR]).ravel() / FLOOR_SD
    return np.asarray(of_scale + np.outer(floors, floors / (cost.free_floors.sum() + 1)))


def why_needed(responses: Responses, free_floors: bool) -> str:
    """Empty if plain maximum likelihood is worth trying."""
    complete = responses.seen is None
    typical = responses.n_respondents if complete else np.median(responses.answers_per_item)
    if typical < PLAIN_FROM:
        return f"the median item has {typical:.0f} answers, and plain estimates need {PLAIN_FROM}"
    if not responses.is_sparse:
        return ""
    # Among many sparse items, one is then all but sure to run away, and finding out is slow.
    if typical * (each := np.median(responses.answers_per_respondent)) < 20 * PLAIN_FROM:
        return f"the median item has {typical:.0f} answers, and the median respondent {each:.0f}"
    if free_floors and typical < 5 * PLAIN_FROM:
        return f"the median item has {typical:.0f} answers, too few for a plain guessing floor"
    if rare := int(np.sum(responses.rarer_outcomes < 5)):
        return f"there are under 5 right answers, or wrong ones, to {count(rare, 'item')}"
    return ""


def fragile(responses: Responses, with_floor: Mask) -> Mask:
    """Items whose slope can run away for want of answers. On others, a runaway is a flaw."""
    return np.asarray(
        responses.is_sparse | with_floor | (responses.rarer_outcomes < LOPSIDED_BELOW)
    )
