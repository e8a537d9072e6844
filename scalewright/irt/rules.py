"""The rules that remove items, and how near each item comes to breaking them."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
from scipy.special import chdtri

from scalewright.irt.constraints import MAX_SLOPE
from scalewright.irt.curves import SLOPE
from scalewright.irt.dependence import Dependence, local_dependence
from scalewright.irt.estimation import Estimate
from scalewright.irt.fitting import constant_items
from scalewright.irt.item_fit import ItemFit, item_fit
from scalewright.irt.policy import Policy
from scalewright.irt.records import Margin, Removal, number
from scalewright.irt.responses import Floats, Ints, ItemId, Mask, Responses, item_id
from scalewright.irt.significance import Z_95, holm
from scalewright.irt.standard_errors import standard_errors_of

EXCLUDED, FEW_ANSWERS, CONSTANT = "excluded", "too few answers", "constant"
DISCRIMINATION, ITEM_FIT, DEPENDENCE = "discrimination", "item fit", "local dependence"
RUNAWAY, FLAT, MISKEYED = "runaway slope", "flat", "mis-keyed"


def set_aside(
    responses: Responses, excluded: Collection[ItemId], keep: Collection[ItemId], policy: Policy
) -> list[Removal]:
    """List the items that should not be fitted at all."""
    constant, removals = constant_items(responses), []
    for label, answers in zip(responses.items, responses.answers_per_item.tolist(), strict=True):
        item, needed = item_id(label), policy.needed_answers
        if item in excluded:
            removals.append(Removal(item, EXCLUDED, "Excluded by request."))
        elif answers < needed and item not in keep:
            why = f"It has {answers:,.0f} of the {needed:,} answers needed."
            removals.append(Removal(item, FEW_ANSWERS, why, statistic=answers, threshold=needed))
        elif label in constant:
            why = constant[label] + " With no curve, it cannot be kept." * (item in keep)
            removals.append(Removal(item, CONSTANT, why))
    return removals


class _Test:
    """A family of χ² tests. One fails if it is significant by Holm's method, and large."""

    def __init__(self, statistic: Floats, df: Floats, p: Floats, large: Floats, alpha: float):
        self.statistic, self.df, self.p, self.large, self.alpha = statistic, df, p, large, alpha
        self.adjusted = holm(p)
        self.failing: Mask = (self.adjusted < alpha) & (statistic >= large)
        self._significant = p[self.adjusted < alpha]
        self._others = int(np.count_nonzero(self.adjusted >= alpha))

    def threshold(self, which: int) -> float | None:
        """What this statistic has to pass, for both conditions, with the others as they are."""
        rivals = self._others + np.count_nonzero(self._significant >= self.p[which])
        return number(max(chdtri(self.df[which], self.alpha / rivals), self.large[which]))

    def margin(self, rule: str, which: int, partner: ItemId | None = None) -> Margin:
        if np.isnan(self.p[which]):
            return Margin(rule, None, None, fails=False)
        value, fails = float(self.statistic[which]), bool(self.failing[which])
        return Margin(rule, value, self.threshold(which), fails, partner)


class Examination:
    """One fit, held against the policy. A test is run only when a rule gets as far as it."""

    def __init__(
        self, fit: Estimate, policy: Policy, keep: Collection[ItemId], in_bulk: bool
    ) -> None:
        """`in_bulk`, only slopes are examined, and all the items that fail go at once."""
        self.fit, self.policy, self.in_bulk = fit, policy, in_bulk
        self.ids = [item_id(item) for item in fit.responses.items]
        self.slopes = fit.parameters[:, SLOPE]
        self.runaways = fit.runaways
        self.removable = np.array([item not in keep for item in self.ids])

    @cached_property
    def item_fit(self) -> ItemFit:
        return item_fit(self.fit, self.policy.min_complete)

    @cached_property
    def dependence(self) -> Dependence:
        return local_dependence(self.fit, self.policy.min_pair)

    @cached_property
    def _misfits(self) -> _Test:
        test, policy = self.item_fit, self.policy
        large = test.df * (1 + policy.min_item_rmsea**2 * (test.n - 1))
        return _Test(test.statistic, test.df, test.p, large, policy.alpha)

    @cached_property
    def _pairs(self) -> _Test:
        test, policy = self.dependence, self.policy
        large = policy.min_dependence**2 * test.n
        return _Test(test.statistic, np.ones_like(large), test.p, large, policy.alpha)

    @cached_property
    def _worst_pairs(self) -> Ints:
        """For each item, the position of its most dependent pair, with failing ones first."""
        test, n_pairs = self._pairs, len(self.dependence.pairs)
        order = np.lexsort([np.nan_to_num(test.statistic, nan=-1), test.failing])
        rank = np.zeros(len(self.ids), dtype=np.intp)
        np.maximum.at(rank, self.dependence.pairs[order], np.arange(n_pairs)[:, None])
        return np.asarray(order[rank])

    def margins(self, item: int, *, to_first_failure: bool = False) -> list[Margin]:
        """An item's standing under each rule, in the order in which the rules apply."""
        answers, slope = float(self.fit.responses.answers_per_item[item]), float(self.slopes[item])
        needed, lowest = self.policy.needed_answers, self.policy.lowest_slope
        found = [
            Margin(FEW_ANSWERS, answers, needed, answers < needed, at_least=True),
            Margin(DISCRIMINATION, slope, lowest, slope < lowest, at_least=True),
        ]
        if self.in_bulk or (to_first_failure and (found[-1].fails or self.runaways[item])):
            return found
        found.append(self._misfits.margin(ITEM_FIT, item))
        if to_first_failure and found[-1].fails:
            return found
        pair = int(self._worst_pairs[item])
        partner = self.ids[self.dependence.pairs[pair].sum() - item]
        return [*found, self._pairs.margin(DEPENDENCE, pair, partner)]

    def removals(self) -> list[Removal]:
        """What this round removes, the worst first."""
        if self.in_bulk:
            return self._all_failing()
        # A runaway takes the scale over and makes sound items look flat, so no other rule applies.
        if self.runaways.any():
            worst = self._runaway()
        else:
            worst = self._flattest() or self._worst_misfit() or self._most_dependent()
        return [worst] if worst else []

    def _all_failing(self) -> list[Removal]:
        lowest = self.policy.lowest_slope
        failing = np.flatnonzero(((self.slopes < lowest) | self.runaways) & self.removable)
        if not failing.size:
            return []
        failing = failing[np.argsort(self.slopes[failing], kind="stable")]
        errors, removals = standard_errors_of(self.fit, failing)[:, SLOPE], []
        for item, error in zip(failing.tolist(), np.nan_to_num(errors).tolist(), strict=True):
            slope, threshold = float(self.slopes[item]), lowest
            why = f"Its slope is {slope:.2f} ± {error:.2f}: "
            if slope + Z_95 * error < 0:
                reason, why = (
                    MISKEYED,
                    why + "the abler do worse. Its key may be wrong, or they share a bias.",
                )
            elif slope < lowest:
                reason, why = FLAT, why + "it does not clearly rise with ability."
            else:
                reason, why, threshold = RUNAWAY, "Its slope grew without limit.", MAX_SLOPE
            removals.append(Removal(self.ids[item], reason, why, 0, slope, threshold))
        return removals

    def _runaway(self) -> Removal | None:
        if not (runaways := np.flatnonzero(self.runaways & self.removable)).size:
            return None
        if self.slopes[item := int(runaways[-1])] < 0:
            return self._flattest()
        tables = self.fit.responses.pair_tables[:, :, item]
        together = np.maximum(tables.sum(axis=(0, 1)), self.policy.min_pair)
        alike = (tables[0, 0] + tables[1, 1]) / together
        alike[item] = 0
        return Removal(
            self.ids[item],
            RUNAWAY,
            "Its slope grew without limit, as a copied item's does. The most similar item is "
            f"'{self.ids[alike.argmax()]}', with {alike.max():.0%} the same outcomes.",
            statistic=float(self.slopes[item]),
            threshold=MAX_SLOPE,
        )

    def _flattest(self) -> Removal | None:
        slopes, lowest = np.where(self.removable, self.slopes, np.inf), self.policy.lowest_slope
        if (slope := float(slopes.min())) >= lowest:
            return None
        why = f"Its slope, {slope:.3f}, is under {lowest:g}: " + (
            "abler people get it wrong more often, so the gold label may be wrong."
            if slope < 0
            else "it says too little about ability."
        )
        item = self.ids[slopes.argmin()]
        return Removal(item, DISCRIMINATION, why, statistic=slope, threshold=lowest)

    def _worst_misfit(self) -> Removal | None:
        test, rmsea = self._misfits, self.item_fit.rmsea
        if not (failing := np.flatnonzero(test.failing & self.removable)).size:
            return None
        # In a large sample several p-values round to 0, and then the larger misfit goes first.
        item = int(min(failing, key=lambda j: (test.p[j], -rmsea[j])))
        return Removal(
            self.ids[item],
            ITEM_FIT,
            f"The answers do not follow its curve: X² on {test.df[item]:.0f} degrees of freedom, "
            f"Holm p = {test.adjusted[item]:.2g}, RMSEA {rmsea[item]:.3f}.",
            statistic=float(test.statistic[item]),
            threshold=test.threshold(item),
            p=float(test.p[item]),
        )

    def _most_dependent(self) -> Removal | None:
        test, pairs = self._pairs, self.dependence.pairs
        if not (failing := test.failing & self.removable[pairs].any(axis=1)).any():
            return None
        pair = int(np.where(failing, test.statistic, -1).argmax())
        flags = np.bincount(pairs[failing].ravel())
        item, partner = sorted(
            pairs[pair], key=lambda j: (not self.removable[j], -flags[j], self.slopes[j])
        )
        effect = abs(self.dependence.effect[pair])
        return Removal(
            self.ids[item],
            DEPENDENCE,
            f"Ability does not explain how it goes with '{self.ids[partner]}': "
            f"Holm p = {test.adjusted[pair]:.2g}, √(X²/N) = {effect:.2f}.",
            statistic=float(test.statistic[pair]),
            threshold=test.threshold(pair),
            p=float(test.p[pair]),
        )
