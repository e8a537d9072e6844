"""Describe where a retention loop ended: its items, its overall fit and its crowd."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from scalewright.errors import count
from scalewright.irt.bands import Bands
from scalewright.irt.curves import a_b_c
from scalewright.irt.estimation import Estimate
from scalewright.irt.item_fit import score_probabilities
from scalewright.irt.likelihood import abilities
from scalewright.irt.outlook import PRECISIONS, outlook
from scalewright.irt.overall_fit import MAX_ITEMS, overall_fit
from scalewright.irt.policy import Policy
from scalewright.irt.records import (
    ABILITY_EDGES,
    Crowd,
    DependenceMap,
    ItemRecord,
    Quality,
    Subset,
    number,
)
from scalewright.irt.responses import Floats, Ints, Responses
from scalewright.irt.rules import Examination
from scalewright.irt.standard_errors import standard_errors, standard_errors_of
from scalewright.tasks.answers import Answers

MAPPED_ITEMS = 36
CLOSE_TO_ACCURACY = 0.85


def describe(
    record: Subset,
    last: Examination,
    removed: list[ItemRecord],
    fitted: Responses,
    answers: Answers | None,
) -> None:
    """Complete `record`. `fitted` has every item ever fitted, and a row for every respondent."""
    fit, policy = last.fit, last.policy
    final = _items(last, np.arange(len(last.ids)), standard_errors(fit))
    items = {item.id: item for item in final + removed}
    bands = Bands(fitted, fit)
    record.items = [
        replace(items[item], observed=observed, options=options)
        for item, observed, options in zip(
            fitted.items, bands.observed(), bands.options(answers), strict=True
        )
    ]
    record.dependence = None if last.in_bulk else _dependence_map(last)
    record.notes = fit.notes()
    if not record.usable:
        return

    record.quality, record.crowd = _quality(last), _crowd(last)
    record.notes += _notes(record.quality, record.crowd, last)
    if policy.benchmark and (agreement := _with_accuracy(fit, fitted)) < CLOSE_TO_ACCURACY:
        record.notes.append(
            f"θ is not the same as accuracy here: their rank correlation is {agreement:.2f}. The "
            "strongest pattern in the answers is something else, such as a liking for one option, "
            "so doubt θ and the flags. Short tests predict accuracy without them."
        )
    if not last.in_bulk:
        record.outlook = outlook(fit.responses, fit, policy.min_answers, PRECISIONS)
    if failing := sum(bool(item.failures) for item in record.kept):
        record.notes.append(f"Kept by request, though failing a test: {count(failing, 'item')}.")
    if falling := sum(item.a < 0 for item in record.kept):
        record.notes.append(
            f"A wrong answer raises θ on {count(falling, 'item')} with a negative slope."
        )
    opposed = sum((r.statistic or 0) < -policy.lowest_slope for r in record.removals)
    if 5 * opposed > fitted.n_items and not policy.benchmark:
        record.notes.append(
            f"{opposed} items ran against the rest and were removed. Check the key: the "
            "scale takes the majority's direction to be ability."
        )


def removed_items(examination: Examination, which: Ints) -> list[ItemRecord]:
    """Items as they stand in the round that removes them."""
    errors = standard_errors_of(examination.fit, which)
    return _items(examination, which, errors, to_first_failure=True)


def _items(
    examination: Examination, which: Ints, errors: Floats, to_first_failure: bool = False
) -> list[ItemRecord]:
    responses, records = examination.fit.responses, []
    tested = not (to_first_failure or examination.in_bulk)
    table = a_b_c(examination.fit.parameters[which]).tolist()
    for j, (a, b, c), row in zip(which.tolist(), table, errors.tolist(), strict=True):
        answers, (a_se, b_se, c_se, _) = int(responses.answers_per_item[j]), map(number, row)
        share = float(responses.right_per_item[j] / answers)
        fit_p = number(examination.item_fit.p[j]) if tested else None
        margins = examination.margins(j, to_first_failure=to_first_failure)
        records.append(
            ItemRecord(
                examination.ids[j], answers, share, a, b, c, [], a_se, b_se, c_se, fit_p, margins
            )
        )
    return records


def _dependence_map(examination: Examination) -> DependenceMap:
    ids, test = examination.ids, examination.dependence
    effects = np.zeros((len(ids), len(ids)))
    first, second = test.pairs.T
    effects[first, second] = effects[second, first] = test.effect.round(3)
    strongest = np.abs(np.nan_to_num(effects)).max(axis=1)
    shown = np.sort(np.argsort(-strongest, kind="stable")[:MAPPED_ITEMS])
    rows = [list(map(number, effects[j, shown[:row]])) for row, j in enumerate(shown)]
    return DependenceMap([ids[j] for j in shown], rows)


def _quality(last: Examination) -> Quality:
    fit, n_items = last.fit, len(last.ids)
    whole = fit.log_likelihood, fit.point.curves.reliability()
    if last.in_bulk:
        return Quality(*whole, None, n_items, n_items * (n_items - 1) // 2)
    untested = (int(np.isnan(test.p).sum()) for test in (last.item_fit, last.dependence))
    return Quality(*whole, overall_fit(fit, last.policy.min_complete), *untested)


def _crowd(last: Examination) -> Crowd:
    fit, responses = last.fit, last.fit.responses
    theta, _ = abilities(responses, fit.parameters)
    totals = responses.right_per_respondent[responses.answers_per_respondent == responses.n_items]
    # The few who finished a mostly unfinished test are no fair sample of the crowd.
    observed = 2 * len(totals) >= responses.n_respondents
    if not (observed or last.in_bulk):
        shares, _ = score_probabilities(fit.point.curves.unthinned())
    else:
        if not observed:  # on so long a test, a total is all but fixed by ability
            curves = fit.point.curves
            totals = np.interp(theta, curves.grid.theta, curves.right.sum(axis=0)).round()
        shares = np.bincount(totals.astype(int), minlength=responses.n_items + 1) / len(totals)
    people, _ = np.histogram(theta.clip(*ABILITY_EDGES[[0, -1]]), ABILITY_EDGES)
    return Crowd(
        respondents=responses.n_respondents,
        provisional=responses.n_respondents < last.policy.settled_from,
        score_shares=shares.round(6).tolist(),
        observed=observed,
        abilities=(people / len(theta)).round(4).tolist(),
        thetas=np.sort(theta).round(4).tolist() if last.policy.benchmark else [],
    )


def _with_accuracy(fit: Estimate, fitted: Responses) -> float:
    """Spearman's correlation of θ with the share right of every item, flagged or not."""
    fitted = fitted.without_absentees()
    kept = fitted.take_items(fitted.items.get_indexer(fit.responses.items))
    theta, _ = abilities(kept, fit.parameters)
    accuracy = fitted.right_per_respondent / fitted.answers_per_respondent
    return float(pd.Series(theta).rank().corr(pd.Series(accuracy).rank()))


def _notes(quality: Quality, crowd: Crowd, last: Examination) -> list[str]:
    notes, policy = [], last.policy
    if crowd.provisional:
        notes.append(
            f"Provisional: with under {policy.settled_from:,} respondents, "
            "the tests miss many bad items."
        )
    if not last.in_bulk:
        notes += _untested(quality, policy)
    elif not policy.benchmark:
        notes.append(
            "With so many items, only slopes were tested. Dimensionality, guessing, item fit and "
            "local dependence are untested."
        )
    if repeats := int(last.fit.responses.respondents.duplicated().sum()):
        notes.append(
            f"Counted as separate respondents: {count(repeats, 'row')} with a repeated id."
        )
    return notes


def _untested(quality: Quality, policy: Policy) -> Iterator[str]:
    if quality.untested_items:
        yield (
            f"Item fit is untested for {count(quality.untested_items, 'item')}: it needs "
            f"{policy.min_complete:,} answers, from people who differ on the other items."
        )
    if quality.untested_pairs:
        yield (
            f"Local dependence is untested for {count(quality.untested_pairs, 'pair')} of items "
            f"that under {policy.min_pair:,} people saw together."
        )
    if quality.overall_fit is None:
        yield (
            f"Overall fit is untested: it needs {policy.min_complete:,} respondents who answered "
            f"the same items, at most {MAX_ITEMS} of them."
        )
