"""Describe where a retention loop ended: its items, its overall fit and its crowd."""

from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from scalewright.errors import count
from scalewright.irt.bands import Bands
from scalewright.irt.curves import a_b_c
from scalewright.irt.estimation import Estimate
from scalewright.irt.item_fit import score_probabilities
from scalewright.irt.likelihood import abilities
from scalewright.irt.overall_fit import MAX_ITEMS, overall_fit
from scalewright.irt.policy import Policy
from scalewright.irt.records import (
    ABILITY_EDGES,
    Crowd,
    DependenceMap,
    ItemId,
    ItemRecord,
    Margin,
    Quality,
    Subset,
    number,
)
from scalewright.irt.responses import Floats, Responses
from scalewright.irt.rules import Examination
from scalewright.irt.standard_errors import standard_errors, standard_errors_of
from scalewright.tasks.answers import Answers

MAPPED_ITEMS = 36


def describe(
    record: Subset,
    last: Examination,
    removed: list[ItemRecord],
    fitted: Responses,
    answers: Answers | None,
) -> None:
    """Complete `record`. `fitted` has every item ever fitted, and a row for every respondent."""
    fit, policy = last.fit, last.policy
    errors = standard_errors(fit)
    items = {
        item: replace(_item(last, j, errors[j], last.margins(j)), fit_p=number(last.item_fit.p[j]))
        for j, item in enumerate(last.ids)
    } | {item.id: item for item in removed}
    bands = Bands(fitted, fit)
    record.items = [
        replace(items[item], observed=observed, options=options)
        for item, observed, options in zip(
            fitted.items, bands.observed(), bands.options(answers), strict=True
        )
    ]
    record.dependence = _dependence_map(last)
    if not record.usable:
        return

    record.quality = Quality(
        log_likelihood=fit.log_likelihood,
        reliability=fit.point.curves.reliability(),
        overall_fit=overall_fit(fit, policy.min_complete),
        untested_items=int(np.isnan(last.item_fit.p).sum()),
        untested_pairs=int(np.isnan(last.dependence.p).sum()),
    )
    record.crowd = _crowd(fit, policy)
    record.notes = _notes(record.quality, record.crowd, fit, policy)
    if failing := sum(bool(item.failures) for item in record.kept):
        record.notes.append(f"Kept by request, though failing a test: {count(failing, 'item')}.")
    if falling := sum(item.a < 0 for item in record.kept):
        record.notes.append(
            f"A wrong answer raises θ on {count(falling, 'item')} with a negative slope."
        )
    opposed = sum((r.statistic or 0) < -policy.min_slope for r in record.removals)
    if 5 * opposed > fitted.n_items:
        record.notes.append(
            f"{opposed} items ran against the rest and were removed. Check the key: the "
            "scale takes the majority's direction to be ability."
        )


def removed_item(examination: Examination, item: ItemId) -> ItemRecord:
    """An item as it stands in the round that removes it."""
    j = examination.ids.index(item)
    errors = standard_errors_of(examination.fit, j)
    return _item(examination, j, errors, examination.margins(j, to_first_failure=True))


def _item(examination: Examination, j: int, errors: Floats, margins: list[Margin]) -> ItemRecord:
    responses = examination.fit.responses
    answers = int(responses.answers_per_item[j])
    share = float(responses.right_per_item[j] / answers)
    ((a, b, c),) = a_b_c(examination.fit.parameters[[j]]).tolist()
    a_se, b_se, c_se, _ = map(number, errors)
    return ItemRecord(
        examination.ids[j], answers, share, a, b, c, [], a_se, b_se, c_se, margins=margins
    )


def _dependence_map(examination: Examination) -> DependenceMap:
    ids, test = examination.ids, examination.dependence
    effects = np.zeros((len(ids), len(ids)))
    first, second = test.pairs.T
    effects[first, second] = effects[second, first] = test.effect.round(3)
    strongest = np.abs(np.nan_to_num(effects)).max(axis=1)
    shown = np.sort(np.argsort(-strongest, kind="stable")[:MAPPED_ITEMS])
    rows = [list(map(number, effects[j, shown[:row]])) for row, j in enumerate(shown)]
    return DependenceMap([ids[j] for j in shown], rows)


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
    theta, _ = abilities(responses, fit.parameters)
    people, _ = np.histogram(theta.clip(*ABILITY_EDGES[[0, -1]]), ABILITY_EDGES)
    spread = (people / len(theta)).round(4).tolist()
    return Crowd(responses.n_respondents, provisional, shares.round(6).tolist(), observed, spread)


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
