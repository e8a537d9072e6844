"""The retention loop: remove the one worst item and refit, until none fails.

References
----------
Lalor, Wu and Yu (2016). Building an evaluation scale using Item Response Theory. EMNLP.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from scalewright.errors import InputError, count
from scalewright.irt import rules, summary
from scalewright.irt.constraints import Constraints
from scalewright.irt.curves import FLOOR
from scalewright.irt.dimensionality import Dimensionality, dimensionality
from scalewright.irt.estimation import Estimate, estimate, maximise
from scalewright.irt.guessing import guessing_tests
from scalewright.irt.policy import Policy
from scalewright.irt.records import (
    GuessingTest,
    ItemId,
    ItemRecord,
    Progress,
    Round,
    Subset,
    Verdict,
    item_id,
)
from scalewright.irt.responses import Floats, Mask, Responses
from scalewright.tasks.answers import Answers

# Every round tests every pair of items.
MAX_ITEMS = 2000
# In log-likelihood over unrelated items. Fitting pure noise gains about 1.
MIN_GAIN_PER_ITEM = 2.0


class _Refusal(Exception):
    def __init__(self, verdict: Verdict, explanation: str) -> None:
        self.verdict, self.explanation = verdict, explanation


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

    def run(self, responses: Responses, answers: Answers | None) -> Subset:
        """`answers` are the labels that `responses` were graded from, if they are known."""
        record = self.record
        record.n_items = responses.n_items
        record.n_respondents = int(np.count_nonzero(responses.answers_per_respondent))
        try:
            responses = self._set_aside(responses)
            self._examine(fit := self._fit_afresh(responses.without_absentees()))
            record.dimensionality_before = self._dimensionality(fit)
            _require_one_factor(record.dimensionality_before, "The items")
            fit = self._prune(self._choose_floors(fit))
            if not fit.converged:
                raise _Refusal(Verdict.NOT_CONVERGED, fit.outcome())
            record.dimensionality_after = record.dimensionality_before
            if len(record.rounds) > 1:
                plain = fit if fit.point.curves.is_logistic else self._fit_afresh(fit.responses)
                record.dimensionality_after = self._dimensionality(plain)
                _require_one_factor(record.dimensionality_after, "The surviving items")
        except _Refusal as refusal:
            record.verdict, record.explanation = refusal.verdict, refusal.explanation
        else:
            record.explanation = f"{fit.responses.n_items} of {record.n_items} items form a scale."
        if self.latest is None:
            record.unfitted = [item_id(item) for item in responses.items]
        else:
            self._say("Judging the whole")
            summary.describe(record, self.latest, self.removed, responses, answers)
        self._say(f"Verdict: {record.verdict}")
        return record

    def _say(self, message: str, round: Round | None = None) -> None:
        self.on_progress(Progress(self.record.name, message, round))

    def _examine(self, fit: Estimate) -> rules.Examination:
        self.latest = rules.Examination(fit, self.policy, self.keep)
        _require_an_ability(fit)
        return self.latest

    def _set_aside(self, responses: Responses) -> Responses:
        policy, record = self.policy, self.record
        record.removals = rules.set_aside(responses, self.excluded, self.keep, policy)
        left = responses.n_items - len(record.removals)
        thin = sum(removal.reason == rules.FEW_ANSWERS for removal in record.removals)
        if left < policy.min_items and thin and (left + thin >= policy.min_items or not left):
            raise _Refusal(
                Verdict.TOO_LITTLE_DATA,
                f"A scale needs {policy.min_items} items with {policy.min_answers:,} answers each "
                f"({policy.provisional_below:,} are better). There are {left}, from "
                f"{count(record.n_respondents, 'respondent')}.",
            )
        self._require_items(left)
        if left > MAX_ITEMS:
            raise InputError(
                f"A build takes at most {MAX_ITEMS:,} items in one set, and '{record.name}' has "
                f"{left:,}. Split them by label, or calibrate them with scalewright.fit."
            )
        gone = [removal.item for removal in record.removals]
        return responses.take_items(~responses.items.isin(gone))

    def _require_items(self, left: int) -> None:
        if left < self.policy.min_items:
            why = f"A scale needs {self.policy.min_items} sound items, and at most {left} are left."
            raise _Refusal(Verdict.TOO_FEW_ITEMS, why)

    def _fit_afresh(
        self, responses: Responses, free_floors: Mask | bool = False, floor: float = 0.0
    ) -> Estimate:
        constraints = Constraints.of(np.full(responses.n_items, free_floors))
        floors = np.full(responses.n_items, floor)
        return estimate(responses, constraints, floors, self.policy.max_iterations)

    def _dimensionality(self, fit: Estimate) -> Dimensionality:
        self._say("Comparing one factor with two")
        return dimensionality(fit, self.policy.min_eigenvalue_ratio, self.policy.min_pair)

    def _choose_floors(self, plain: Estimate) -> Estimate:
        """Keep a guessing floor only for the items that need one, unless the policy fixes it."""
        responses, policy = plain.responses, self.policy
        if policy.guessing is not None:
            return self._fit_afresh(responses, floor=policy.guessing)
        self._say("Testing for guessing")
        full = self._fit_afresh(responses, free_floors=True)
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
        if not tests.significant.any():
            return plain
        start = np.where(tests.significant[:, None], full.parameters, plain.parameters)
        return self._refit(responses, Constraints.of(tests.significant), start)

    def _refit(self, responses: Responses, constraints: Constraints, start: Floats) -> Estimate:
        return maximise(responses, constraints, start, max_iterations=self.policy.max_iterations)

    def _prune(self, fit: Estimate) -> Estimate:
        while True:
            examination = self._examine(fit)
            number = len(self.record.rounds) + 1
            if removal := examination.worst_item():
                removal = replace(removal, round=number)
            this = Round(
                number,
                fit.responses.n_items,
                fit.log_likelihood,
                fit.iterations,
                fit.converged,
                fit.point.curves.reliability(),
                removal,
            )
            self.record.rounds.append(this)
            outcome = f"removed '{removal.item}' ({removal.reason})" if removal else "no item fails"
            self._say(f"Round {number}: {outcome}", this)
            if removal is None:
                return fit
            self.record.removals.append(removal)
            self.removed.append(summary.removed_item(examination, removal.item))
            self._require_items(fit.responses.n_items - 1)
            stays = np.asarray(fit.responses.items != removal.item)
            responses = fit.responses.take_items(stays).without_absentees()
            constraints, start = fit.constraints.take(stays), fit.parameters[stays]
            if fit.runaways.any():
                # A solution that one item has taken over is no place to start from.
                fit = estimate(responses, constraints, start[:, FLOOR], self.policy.max_iterations)
            else:
                fit = self._refit(responses, constraints, start)


def _require_an_ability(fit: Estimate) -> None:
    """Pruning noise would end with a few items that go together by chance."""
    right, answers = fit.responses.right_per_item, fit.responses.answers_per_item
    unrelated = xlogy(right, right / answers) + xlogy(answers - right, 1 - right / answers)
    if fit.log_likelihood - unrelated.sum() < MIN_GAIN_PER_ITEM * fit.responses.n_items:
        raise _Refusal(
            Verdict.TOO_FEW_ITEMS,
            "The items show no ability in common: their answers go together little more than "
            "chance would have them.",
        )


def _require_one_factor(result: Dimensionality, subject: str) -> None:
    if result.multidimensional:
        raise _Refusal(
            Verdict.MULTIDIMENSIONAL,
            f"{subject} measure more than one ability: two factors beat one by "
            f"{result.bic_one - result.bic_two:,.0f} on BIC, and the first eigenvalue is only "
            f"{result.ratio:.1f} times the second.",
        )
