"""Maximise the marginal likelihood. Every model, with one factor or two, is fitted here."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from scalewright.errors import count, some_of
from scalewright.irt import priors
from scalewright.irt.constraints import MAX_INTERCEPT, MAX_SLOPE, Constraints
from scalewright.irt.curves import FLOOR, INTERCEPT, SLOPE, Curves, Grid
from scalewright.irt.likelihood import Point, evaluate, grid_for, peak_information
from scalewright.irt.responses import Floats, Mask, Responses
from scalewright.irt.steps import AcceleratedEM

MAX_ITERATIONS = 500
# A fit has converged when the next step promises less log-likelihood than this.
TOLERANCE = 1e-5
STARTING_FLOOR = 0.1
LOGISTIC_SCALE = 1.702  # makes the logistic curve match the normal one


@dataclass(frozen=True, eq=False)
class Estimate:
    responses: Responses
    constraints: Constraints
    point: Point
    iterations: int
    settled: bool  # no step within the bounds would raise the likelihood

    @property
    def parameters(self) -> Floats:
        return self.point.parameters

    @property
    def log_likelihood(self) -> float:
        return self.point.log_likelihood

    @property
    def starved(self) -> Mask:
        """The runaways that more answers would have held."""
        return self.runaways & _fragile(self.responses, self.constraints, self.parameters)

    @property
    def runaways(self) -> Mask:
        """Items whose likelihood was still rising at a bound meant to be out of reach."""
        return _runaways(self.parameters)

    @property
    def converged(self) -> bool:
        return self.settled and not self.runaways.any()

    def outcome(self) -> str:
        steps = count(self.iterations, "iteration")
        if self.runaways.any():
            items = some_of(self.responses.items[self.runaways])
            return (
                f"Did not converge: the slope of {items} ran away towards infinity. "
                "Copied items, or too few respondents, cause this."
            )
        if not self.settled:
            return f"Did not converge: stopped after {steps}, short of a maximum."
        return f"Converged in {steps}."

    def notes(self) -> list[str]:
        """What limits the meaning of the parameters."""
        notes = []
        if why := self.constraints.priors:
            notes.append(f"Weak priors draw the items towards each other, because {why}.")
        if (groups := self.responses.n_groups) > 1:
            notes.append(
                f"The design is disconnected: the items form {groups:,} groups with no respondent "
                "in common. Difficulties and abilities compare across groups only if people were "
                "assigned to them at random. Have some people answer items from several."
            )
        return notes


def estimate(
    responses: Responses,
    constraints: Constraints,
    fixed_floors: Floats,
    max_iterations: int = MAX_ITERATIONS,
    *,
    start: Floats | None = None,
    may_add_priors: bool = True,
) -> Estimate:
    """Fit, adding weak priors if the answers cannot carry plain maximum likelihood.

    `fixed_floors` holds c for the items that do not estimate it.
    """

    def attempt(why: str, start: Floats | None) -> Estimate:
        if start is None:
            floors = np.where(constraints.free[:, FLOOR], STARTING_FLOOR, fixed_floors)
            start = _starting_values(responses, constraints, floors)
        chosen, hasty = replace(constraints, priors=why), may_add_priors and not why
        start = start.clip(*chosen.bounds) if why else start
        return maximise(responses, chosen, start, max_iterations=max_iterations, hasty=hasty)

    why = constraints.priors
    if may_add_priors and not why:
        why = priors.why_needed(responses, bool(constraints.free[:, FLOOR].any()))
    fit = attempt(why, start)
    if why or not may_add_priors or not fit.starved.any():
        return fit
    # It names no item, since it goes on a scale's card, and an id can give a hidden key away.
    return attempt("without them a slope runs away towards infinity", None)


def _starting_values(responses: Responses, constraints: Constraints, floors: Floats) -> Floats:
    """Guess slopes from each item's biserial correlation with the rest of the test."""
    n = responses.answers_per_item
    p = responses.right_per_item / n
    variance = p * (1 - p)
    total = responses.right_per_respondent - responses.sum_over_answered(p)
    if responses.seen is None:
        covariance, spread = total @ responses.right / n, total @ total / n
    else:
        covariance = (total @ responses.right - p * (total @ responses.seen)) / n
        spread = total**2 @ responses.seen / n
    noise = responses.sum_over_answered(variance).mean()
    # The rest score's covariance with the item, over the part of its spread that is ability.
    signal = np.maximum(spread - 2 * covariance + variance - 0.8 * noise, 0.2 * noise)
    density = np.exp(-(ndtri(p) ** 2) / 2) / np.sqrt(2 * np.pi)
    loading = ((covariance - variance) / (np.sqrt(signal) * density)).clip(-0.9, 0.9)
    # Exactly zero slopes are a stationary point, from which no step would lead away.
    loading[np.abs(loading) < 0.02] = 0.02
    if constraints.tied.any():
        loading[constraints.tied] = max(loading[constraints.tied].mean(), 0.1)
    slope = LOGISTIC_SCALE * loading / np.sqrt(1 - loading**2)
    known = np.maximum((p - floors) / (1 - floors), p / 4)
    intercept = np.log(known / (1 - known)) * np.sqrt(1 + 0.33 * slope**2)
    return np.column_stack([slope, intercept, floors])


def maximise(
    responses: Responses,
    constraints: Constraints,
    start: Floats,
    *,
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float = TOLERANCE,
    hasty: bool = False,
    rough: bool = False,
) -> Estimate:
    """Climb from `start`, never losing likelihood, until no step promises `tolerance` more.

    A `hasty` climb gives up at the first slope that runs away for want of answers. A `rough` one
    has a coarser grid, good to about 0.2 of log-likelihood.
    """
    with_floor = bool(constraints.free[:, FLOOR].any() or start[:, FLOOR].any())
    stepper = AcceleratedEM(responses, constraints)

    def at(parameters: Floats, grid: Grid) -> Point:
        point = evaluate(responses, Curves(parameters, grid), with_floor=with_floor)
        return point.with_priors(constraints.free[:, FLOOR]) if constraints.priors else point

    limit, share = (5.0, 0.45) if rough else (6.0, 1.0)
    point = at(start, grid_for(responses, Curves.rough(start, limit), share=share))
    iterations, caution, settled, checked = 0, 0, False, start
    while caution < 25:
        movable = constraints.movable(point.parameters, point.gradient)
        step = stepper.propose(point, movable, caution)
        promise = np.vdot(step, point.gradient)
        if 0 <= promise < tolerance:
            settled = True
            break
        if iterations == max_iterations:
            break
        trial = at(_moved(point.parameters, step, constraints), point.curves.grid)
        if not trial.objective > point.objective:
            caution += 1
            continue
        point, iterations, caution = trial, iterations + 1, 0
        if np.abs(point.parameters - checked).max() < 0.05:
            continue
        checked = point.parameters
        lost = np.count_nonzero(runaways := _runaways(point.parameters))
        starved = lost and (runaways & _fragile(responses, constraints, start)).any()
        if lost > max(10, len(start) / 20) or (hasty and starved):
            break  # the data cannot carry this model, and more steps would only take time
        # No grid is fine enough for a step function, so a runaway keeps the one it has.
        curves, needed = point.curves, share * peak_information(responses, point.curves)
        if not lost and not curves.are_resolved(needed):
            point = at(point.parameters, grid_for(responses, curves, share=share))

    # θ and −θ fit equally well. Each item with a clear slope has one vote on which is ability.
    if np.tanh(2 * point.parameters[:, SLOPE]).sum() < 0:
        mirrored = point.parameters.copy()
        mirrored[:, SLOPE] *= -1
        point = at(mirrored, point.curves.grid)
    return Estimate(responses, constraints, point, iterations, settled)


def _runaways(parameters: Floats) -> Mask:
    size = np.abs(parameters)
    steep = size[:, :INTERCEPT].max(axis=1) >= 0.99 * MAX_SLOPE
    return np.asarray(steep | (size[:, INTERCEPT] >= 0.99 * MAX_INTERCEPT))


def _fragile(responses: Responses, constraints: Constraints, parameters: Floats) -> Mask:
    return priors.fragile(responses, constraints.free[:, FLOOR] | (parameters[:, FLOOR] > 0))


def _moved(parameters: Floats, step: Floats, constraints: Constraints) -> Floats:
    """Take the step, shortened for items where it goes too far to trust a quadratic."""
    reach = np.abs(step).max(axis=1)
    if reach.max() > 1:
        share = 1 / np.maximum(reach / (1 + np.abs(parameters).max(axis=1) / 2), 1)
        share[constraints.tied] = share[constraints.tied].min(initial=1)
        step = step * share[:, None]
    return np.asarray((parameters + step).clip(*constraints.bounds))
