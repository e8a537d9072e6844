"""Describe where a retention loop ended: its items, its overall fit and its crowd."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from scalewright.errors import count
from scalewright.irt.curves import Curves, a_b_c
from scalewright.irt.dependence import local_dependence
from scalewright.irt.estimation import Estimate
from scalewright.irt.item_fit import item_fit, score_probabilities
from scalewright.irt.likelihood import batches
from scalewright.irt.overall_fit import MAX_ITEMS, overall_fit
from scalewright.irt.policy import Policy
from scalewright.irt.records import Crowd, ItemId, ItemRecord, Quality, Subset, item_id, number
from scalewright.irt.responses import Floats, Responses
from scalewright.irt.standard_errors import standard_errors

BAND_EDGES = np.arange(-2.45, 2.5, 0.7)
MIN_BAND = 5  # respondents


def describe(
    record: Subset, fitted: Responses, fit: Estimate, last: dict[ItemId, Floats], policy: Policy
) -> None:
    """Complete `record`. `fitted` has every item ever fitted, and `last` their last parameters."""
    final: dict[ItemId, list[float | None]] = {}
    if record.usable:
        test = item_fit(fit, policy.min_complete)
        table = np.column_stack([standard_errors(fit)[:, :3], test.p])
        for item, row in zip(fit.responses.items, table, strict=True):
            final[item_id(item)] = [number(value) for value in row]
        record.quality = Quality(
            log_likelihood=fit.log_likelihood,
            reliability=fit.point.curves.reliability(),
            overall_fit=overall_fit(fit, policy.min_complete),
            untested_items=int(np.isnan(test.p).sum()),
            untested_pairs=int(np.isnan(local_dependence(fit, policy.min_pair).p).sum()),
        )
        record.crowd = _crowd(fit, policy)
        record.notes = _notes(record.quality, record.crowd, fit, policy)
        opposed = sum((r.statistic or 0) < -policy.min_slope for r in record.removals)
        if 5 * opposed > fitted.n_items:
            record.notes.append(
                f"{opposed} items ran against the rest and were removed. Check the key: the "
                "scale takes the majority's direction to be ability."
            )

    ids = [item_id(item) for item in fitted.items]
    parameters = a_b_c(np.array([last[item] for item in ids])).tolist()
    for j, (item, observed) in enumerate(zip(ids, _observed(fitted, fit), strict=True)):
        answers = int(fitted.answers_per_item[j])
        share = float(fitted.right_per_item[j] / answers)
        a, b, c = parameters[j]
        record.items.append(
            ItemRecord(item, answers, share, a, b, c, observed, *final.get(item, ()))
        )


def _observed(fitted: Responses, fit: Estimate) -> list[list[tuple[float, float, float]]]:
    """Each item's share right in bands of ability.

    People are spread over the bands by their posteriors. Point estimates shrink towards
    the mean, and would make every item look steeper than its curve.
    """
    curves = Curves.resolved(fit.parameters, extra_information=150)  # many nodes to a band
    member = np.eye(len(BAND_EDGES) + 1)[np.digitize(curves.grid.theta, BAND_EDGES)]
    both = np.hstack([member, member * curves.grid.theta[:, None]])
    kept = fitted.take_items(fitted.items.get_indexer(fit.responses.items))
    weights = np.vstack([batch.posterior().T @ both for batch in batches(kept, curves)])
    rights = (fitted.right.T @ weights)[:, : member.shape[1]]
    if fitted.seen is None:
        totals = np.tile(weights.sum(axis=0), (fitted.n_items, 1))
    else:
        totals = fitted.seen.T @ weights
    return [
        [
            (round(theta / n, 3), round(right / n, 4), round(n, 1))
            for right, n, theta in bands
            if n >= MIN_BAND
        ]
        for bands in np.stack([rights, *np.hsplit(totals, 2)], axis=2).tolist()
    ]


def _crowd(fit: Estimate, policy: Policy) -> Crowd:
    responses = fit.responses
    totals = responses.right_per_respondent[responses.answers_per_respondent == responses.n_items]
    # The few who finished a mostly unfinished test are no fair sample of the crowd.
    observed = 2 * len(totals) >= responses.n_respondents
    if observed:
        shares = np.bincount(totals.astype(int), minlength=responses.n_items + 1) / len(totals)
    else:
        shares, _ = score_probabilities(fit.point.curves)
    provisional = responses.n_respondents < policy.provisional_below
    return Crowd(responses.n_respondents, provisional, shares.round(6).tolist(), observed)


def _notes(quality: Quality, crowd: Crowd, fit: Estimate, policy: Policy) -> list[str]:
    notes = []
    complete = f"{policy.min_complete:,} respondents who answered the same items"
    if crowd.provisional:
        notes.append(
            f"Provisional: with under {policy.provisional_below:,} respondents, "
            "the tests miss many bad items."
        )
    if quality.untested_items:
        items = count(quality.untested_items, "item")
        notes.append(f"Item fit is untested for {items}: it needs {complete}, with varied totals.")
    if quality.untested_pairs:
        notes.append(
            f"Local dependence is untested for {count(quality.untested_pairs, 'pair')} of items "
            f"that under {policy.min_pair:,} people saw together."
        )
    if quality.overall_fit is None:
        notes.append(f"Overall fit is untested: it needs {complete}, at most {MAX_ITEMS} of them.")
    if repeats := int(fit.responses.respondents.duplicated().sum()):
        notes.append(
            f"Counted as separate respondents: {count(repeats, 'row')} with a repeated id."
        )
    groups, _ = connected_components(fit.responses.pair_tables.sum(axis=(0, 1)) > 0)
    if groups > 1:
        notes.append(
            f"The items form {groups} groups with no respondent in common. Their difficulties are "
            "comparable only if people were assigned to the groups at random."
        )
    return notes
