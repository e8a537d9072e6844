"""The retention loop: remove the one worst item and refit, until none fails.

References
----------
Lalor, Wu and Yu (2016). Building an evaluation scale using Item Response Theory. EMNLP.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from scalewright.irt import refusals, rules, summary
from scalewright.irt.constraints import Constraints
from scalewright.irt.curves import FLOOR
from scalewright.irt.dimensionality import Dimensionality, dimensionality
from scalewright.irt.estimation import Estimate, estimate
from scalewright.irt.forecasting import provisional_fit
from scalewright.irt.guessing import guessing_tests
from scalewright.irt.outlook import PRECISIONS, outlook
from scalewright.irt.policy import Policy
from scalewright.irt.priors import FOR_BENCHMARKS
from scalewright.irt.records import (
    GuessingTest,
    ItemRecord,
    Progress,
    Removal,
    Round,
    Subset,
    Verdict,
)
from scalewright.irt.responses import Floats, ItemId, Responses, item_id
from scalewright.tasks.answers import Answers

# Beyond this, a round cannot test every pair, nor a build take a round for every bad item.
MAX_ITEMS = 2000
COMPARING, JUDGING = "Comparing one factor with two", "Judging the whole"


class RetentionLoop:
    """Runs once, on one set of items, writing each decision into `record`."""

    def __init__(
        self,
        name: str,
        policy: Policy,
        on_progress: Callable[[Progress], None],
        *,
        excluded: Collection[ItemId],
        keep: Collection[ItemId],
    ) -> None:
        self.policy, self.excluded, self.keep = policy, excluded, keep
        self.on_progress = on_progress
        self.record = Subset(name, n_items=0, n_respondents=0)
        self.latest: rules.Examination | None = None
        self.removed: list[ItemRecord] = []
        self.in_bulk = policy.benchmark

    def run(self, responses: Responses, answers: Answers | None) -> Subset:
        """`answers` are the labels that `responses` were graded from, if they are known."""
        record = self.record
        record.n_items = responses.n_items
        record.n_respondents = int(np.count_nonzero(responses.answers_per_respondent))
        try:
            responses = self._set_aside(responses)
            self._say("Fitting")
            self._examine(plain := self._fit_afresh(responses.without_absentees()))
            if self.in_bulk:
                fit = self._prune(self._with_fixed_floors(plain))
            else:
                full = self._with_free_floors(plain)
                record.dimensionality_before = self._dimensionality(plain, full)
                refusals.require_one_factor(record.dimensionality_before, "The items")
                fit = self._prune(self._choose_floors(plain, full))
            if not fit.converged:
                raise refusals.Refusal(Verdict.NOT_CONVERGED, fit.outcome())
            record.dimensionality_after = record.dimensionality_before
            if len(record.rounds) > 1 and not self.in_bulk:
                plain = fit if fit.point.curves.is_logistic else self._fit_afresh(fit.responses)
                record.dimensionality_after = self._dimensionality(plain)
                refusals.require_one_factor(record.dimensionality_after, "The surviving items")
        except refusals.Refusal as refusal:
            record.verdict, record.explanation = refusal.verdict, refusal.explanation
        else:
            record.explanation = (
                f"{fit.responses.n_items:,} of {record.n_items:,} items form a scale."
            )
        if self.latest is None:
            record.unfitted = [item_id(item) for item in responses.items]
        else:
            self._say(JUDGING)
            summary.describe(record, self.latest, self.removed, responses, answers)
        self._say(f"Verdict: {record.verdict}")
        return record

    def _say(self, message: str, round: Round | None = None) -> None:
        self.on_progress(Progress(self.record.name, message, round))

    def _examine(self, fit: Estimate) -> rules.Examination:
        self.latest = rules.Examination(fit, self.policy, self.keep, self.in_bulk)
        refusals.require_an_ability(fit, self.policy)
        return self.latest

    def _set_aside(self, responses: Responses) -> Responses:
        policy, record = self.policy, self.record
        record.removals = rules.set_aside(responses, self.excluded, self.keep, policy)
        left = responses.n_items - len(record.removals)
        thin = sum(removal.reason == rules.FEW_ANSWERS for removal in record.removals)
        if left < policy.min_items and thin and (left + thin >= policy.min_items or not left):
            wanted = responses.take_items(~responses.items.isin(self.excluded))
            fit = None if policy.benchmark else provisional_fit(wanted)
            record.outlook = outlook(wanted, fit, policy.needed_answers, PRECISIONS)
            raise refusals.too_little_data(record.outlook, left, policy)
        refusals.require_items(left, policy)
        refusals.require_different_models(responses, policy)
        self.in_bulk |= left > MAX_ITEMS
        gone = [removal.item for removal in record.removals]
        return responses.take_items(~responses.items.isin(gone))

    def _fit_afresh(
        self, responses: Responses, free_floors: bool = False, floor: float = 0
    ) -> Estimate:
        constraints = Constraints.of(np.full(responses.n_items, free_floors))
        if self.policy.benchmark:
            constraints = replace(constraints, priors=FOR_BENCHMARKS)
        return self._refit(responses, constraints, np.full(responses.n_items, float(floor)), None)

    def _with_fixed_floors(self, plain: Estimate) -> Estimate:
        floor = self.policy.guessing
        return self._fit_afresh(plain.responses, floor=floor) if floor else plain

    def _with_free_floors(self, plain: Estimate) -> Estimate | None:
        """None if the policy fixes them."""
        if self.policy.guessing is not None:
            return None
        self._say("Fitting a guessing floor to every item")
        return self._fit_afresh(plain.responses, free_floors=True)

    def _dimensionality(self, plain: Estimate, full: Estimate | None = None) -> Dimensionality:
        self._say(COMPARING)
        return dimensionality(plain, self.policy.min_eigenvalue_ratio, self.policy.min_pair, full)

    def _choose_floors(self, plain: Estimate, full: Estimate | None) -> Estimate:
        """Keep a guessing floor only for the items that need one."""
        responses, policy = plain.responses, self.policy
        if full is None:
            return self._with_fixed_floors(plain)
        self._say("Testing for guessing")
        tests = guessing_tests(
            full,
            policy.min_guessing,
            policy.alpha,
            on_refit=lambda item: self._say(f"Testing '{responses.items[item]}' for guessing"),
        )
        self.record.guessing = [
            GuessingTest(item_id(item), floor, *outcome)
            for item, floor, *outcome in zip(
                responses.items,
                full.parameters[:, FLOOR].tolist(),
                *(column.tolist() for column in tests),
                strict=True,
            )
            if floor >= policy.min_guessing
        ]
        # With a floor, a copy's runaway slope would pass for a lack of answers, and be held.
        if not (floored := tests.significant & ~plain.runaways).any():
            return plain
        start = np.where(floored[:, None], full.parameters, plain.parameters)
        constraints = replace(plain.constraints, free=Constraints.of(floored).free)
        return self._refit(responses, constraints, np.zeros(responses.n_items), start)

    def _refit(
        self, responses: Responses, constraints: Constraints, floors: Floats, start: Floats | None
    ) -> Estimate:
        return estimate(responses, constraints, floors, self.policy.max_iterations, start=start)

    def _prune(self, fit: Estimate) -> Estimate:
        inherited = False  # whether the priors were called for by items that may since have gone
        while True:
            examination, number = self._examine(fit), len(self.record.rounds) + 1
            removals = [replace(removal, round=number) for removal in examination.removals()]
            if inherited and not removals:
                plain, inherited = replace(fit.constraints, priors=""), False
                fit = self._refit(fit.responses, plain, fit.parameters[:, FLOOR], fit.parameters)
                continue
            this = Round(
                number,
                fit.responses.n_items,
                fit.log_likelihood,
                fit.iterations,
                fit.converged,
                fit.point.curves.reliability(),
                removals[0] if removals else None,
                len(removals[1:]),
            )
            self.record.rounds.append(this)
            self._say(f"Round {number}: {_outcome(removals)}", this)
            if not removals:
                return fit
            stays = ~fit.responses.items.isin([removal.item for removal in removals])
            self.record.removals += removals
            self.removed += summary.removed_items(examination, np.flatnonzero(~stays))
            refusals.require_items(int(stays.sum()), self.policy)
            responses = fit.responses.take_items(stays).without_absentees()
            # A solution that one item has taken over is no place to start from.
            start = None if fit.runaways.any() else fit.parameters[stays]
            floors = fit.parameters[stays, FLOOR]
            inherited = bool(fit.constraints.priors) and not self.policy.benchmark
            fit = self._refit(responses, fit.constraints.take(stays), floors, start)


def _outcome(removals: list[Removal]) -> str:
    if len(removals) == 1:
        return f"removed '{removals[0].item}' ({removals[0].reason})"
    return f"removed {len(removals):,} items" if removals else "no item fails"
