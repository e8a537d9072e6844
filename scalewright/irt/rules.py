"""The rules that remove items. Each names the one worst item by its own test, or none."""

from collections.abc import Collection

import numpy as np
from scipy.special import chdtri

from scalewright.irt.constraints import MAX_SLOPE
from scalewright.irt.curves import SLOPE
from scalewright.irt.dependence import local_dependence
from scalewright.irt.estimation import Estimate
from scalewright.irt.fitting import constant_items
from scalewright.irt.item_fit import item_fit
from scalewright.irt.policy import Policy
from scalewright.irt.records import ItemId, Removal, item_id
from scalewright.irt.responses import Floats, Responses
from scalewright.irt.significance import holm

FEW_ANSWERS = "too few answers"


def set_aside(responses: Responses, excluded: Collection[ItemId], policy: Policy) -> list[Removal]:
    """List the items that should not be fitted at all."""
    constant, removals = constant_items(responses), []
    for label, answers in zip(responses.items, responses.answers_per_item.tolist(), strict=True):
        item, needed = item_id(label), policy.min_answers
        if item in excluded:
            removals.append(Removal(item, "excluded", "Excluded by request."))
        elif answers < needed:
            why = f"It has {answers:,.0f} of the {needed:,} answers needed."
            removals.append(Removal(item, FEW_ANSWERS, why, statistic=answers, threshold=needed))
        elif label in constant:
            removals.append(Removal(item, "constant", constant[label]))
    return removals


def worst_item(fit: Estimate, policy: Policy) -> Removal | None:
    for rule in (_runaway, _discrimination, _item_fit, _local_dependence):
        if removal := rule(fit, policy):
            return removal
    return None


def _runaway(fit: Estimate, policy: Policy) -> Removal | None:
    """Comes first: such an item takes the scale over, and makes sound items look flat."""
    if not fit.runaways.any():
        return None
    item = int(np.flatnonzero(fit.runaways)[-1])
    if fit.parameters[item, SLOPE] < 0:
        return _discrimination(fit, policy)
    tables = fit.responses.pair_tables[:, :, item]
    alike = (tables[0, 0] + tables[1, 1]) / np.maximum(tables.sum(axis=(0, 1)), policy.min_pair)
    alike[item] = 0
    return Removal(
        item_id(fit.responses.items[item]),
        "runaway slope",
        "Its slope grew without limit, as a copied item's does. The most similar item is "
        f"'{fit.responses.items[int(alike.argmax())]}', with {alike.max():.0%} the same outcomes.",
        statistic=float(fit.parameters[item, SLOPE]),
        threshold=MAX_SLOPE,
    )


def _discrimination(fit: Estimate, policy: Policy) -> Removal | None:
    item = int(fit.parameters[:, SLOPE].argmin())
    slope = float(fit.parameters[item, SLOPE])
    if slope >= policy.min_slope:
        return None
    why = f"Its slope, {slope:.3f}, is under {policy.min_slope:g}: " + (
        "abler people get it wrong more often, so the gold label may be wrong."
        if slope < 0
        else "it says too little about ability."
    )
    label = item_id(fit.responses.items[item])
    return Removal(label, "discrimination", why, statistic=slope, threshold=policy.min_slope)


def _item_fit(fit: Estimate, policy: Policy) -> Removal | None:
    test = item_fit(fit, policy.min_complete)
    adjusted = holm(test.p)
    failing = np.flatnonzero((adjusted < policy.alpha) & (test.rmsea >= policy.min_item_rmsea))
    if not len(failing):
        return None
    # In a large sample several p-values round to 0, and then the larger misfit goes first.
    item = int(min(failing, key=lambda j: (test.p[j], -test.rmsea[j])))
    df = test.df[item]
    large = df * (1 + policy.min_item_rmsea**2 * (test.n[item] - 1))
    return Removal(
        item_id(fit.responses.items[item]),
        "item fit",
        f"The answers do not follow its curve: S-X² on {df:.0f} degrees of freedom, "
        f"Holm p = {adjusted[item]:.2g}, RMSEA {test.rmsea[item]:.3f}.",
        statistic=float(test.statistic[item]),
        threshold=max(_critical_value(test.p, item, df, policy.alpha), float(large)),
        p=float(test.p[item]),
    )


def _local_dependence(fit: Estimate, policy: Policy) -> Removal | None:
    test = local_dependence(fit, policy.min_pair)
    adjusted = holm(test.p)
    failing = (adjusted < policy.alpha) & (test.effect >= policy.min_dependence)
    if not failing.any():
        return None
    pair = int(np.where(failing, test.statistic, -1).argmax())
    flags = np.bincount(test.pairs[failing].ravel())
    item, partner = sorted(test.pairs[pair], key=lambda j: (-flags[j], fit.parameters[j, SLOPE]))
    large = policy.min_dependence**2 * test.n[pair]
    return Removal(
        item_id(fit.responses.items[item]),
        "local dependence",
        f"Ability does not explain how it goes with '{fit.responses.items[partner]}': "
        f"Holm p = {adjusted[pair]:.2g}, √(X²/N) = {test.effect[pair]:.2f}.",
        statistic=float(test.statistic[pair]),
        threshold=max(_critical_value(test.p, pair, 1, policy.alpha), float(large)),
        p=float(test.p[pair]),
    )


def _critical_value(p: Floats, which: int, df: float, alpha: float) -> float:
    """The χ² above which Holm's method calls this test significant."""
    return float(chdtri(df, alpha / int(np.count_nonzero(p >= p[which]))))
