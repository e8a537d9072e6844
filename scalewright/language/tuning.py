"""Choose an identifier's controls from labelled texts, and test them on texts held out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from scalewright.errors import InputError, count, some_of
from scalewright.language.confidence import calibration_error
from scalewright.language.costs import Costs
from scalewright.language.identifier import Identifier, Texts, as_strings, model_named
from scalewright.language.models import Models
from scalewright.language.profile import Profile
from scalewright.language.words import Floats

MIN_TEXTS = 20
HELD_OUT = 0.3
SEARCHED = 10_000  # texts on which other controls than the last thresholds are compared
TRUST = 30  # texts at which their labels count for as much as the calibrated confidence
BETA2 = 0.25  # F0.5 weighs precision twice as heavily as recall


class Scores(BaseModel):
    texts: int
    answered: int
    right: int
    precision: float | None  # of the answers
    recall: float | None  # of the texts in a language that has a model
    f05: float


class Result(Scores):
    accuracy: float  # of `best`, as if it never abstained
    calibration_error: float
    languages: dict[str, Scores]


class Tuning(BaseModel):
    """Plain data. `before` and `after` are measured on the same held-out texts."""

    profile: Profile
    target_precision: float | None
    tuned_texts: int
    before: Result
    after: Result
    notes: list[str]


def tune(
    texts: Texts,
    labels: Iterable[str | None],
    *,
    target_precision: float | None = None,
    per_language: bool = False,
    start: Identifier | None = None,
    seed: int = 0,
) -> Tuning:
    """Maximise F0.5 or, with `target_precision`, the answers given at that precision.

    Labels are codes or names. One with no model, such as "other", marks a text that should get no
    answer, and a blank one leaves its text out. `start` has the models and the controls to begin
    from. 30% of each language's texts are held out, and choose nothing.
    """
    if target_precision is not None and not 0 < target_precision < 1:
        raise InputError(f"The target precision must be between 0 and 1, not {target_precision}.")
    start = start or Identifier()
    rows, notes = _labelled(as_strings(texts), as_strings(labels), start.models)
    costs, truth = Costs.joined(start.costs_of(rows["text"])), rows["code"].to_numpy(str)
    held = _held_out(rows, np.random.default_rng(seed))
    fitting = np.random.default_rng(seed).permutation(np.flatnonzero(~held))

    tuned = _search(start, costs[fitting[:SEARCHED]], truth[fitting[:SEARCHED]], truth[fitting])
    tuned = _with_floors(tuned, costs[fitting], truth[fitting], target_precision, per_language)
    before, after = (_result(each, costs[held], truth[held]) for each in (start, tuned))
    return Tuning(
        profile=tuned.profile,
        target_precision=target_precision,
        tuned_texts=len(fitting),
        before=before,
        after=after,
        notes=[*notes, *_warnings(before, after, target_precision)],
    )


def _labelled(
    texts: list[str], labels: list[str], models: Models
) -> tuple[pd.DataFrame, list[str]]:
    if len(texts) != len(labels):
        raise InputError(
            f"There are {count(len(texts), 'text')} and {count(len(labels), 'label')}."
        )
    rows = pd.DataFrame({"text": texts, "label": [each.strip() for each in labels]}, dtype=object)
    rows = rows[rows["label"] != ""]
    codes = {label: model_named(models, label) or "" for label in rows["label"].unique()}
    rows = rows.assign(code=rows["label"].map(codes))
    unknown = [label for label, code in codes.items() if not code]
    if (usable := rows.loc[rows["code"] != "", "text"].nunique()) < MIN_TEXTS:
        raise InputError(
            f"Tuning needs {MIN_TEXTS} different texts labelled with languages, and has {usable}."
            + (f" There is no model for {some_of(unknown)}." if unknown else "")
        )
    notes = [f"No model for {some_of(unknown)}: any answer for such a text counts as wrong."]
    notes = notes if unknown else []
    if blank := len(texts) - len(rows):
        notes.append(f"Left out for having no label: {count(blank, 'text')}.")
    return rows, notes


def _held_out(rows: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Copies of a text stay together, and a language's only text is never held out."""
    distinct = rows.drop_duplicates("text").sample(frac=1, random_state=rng)
    groups = distinct.groupby("code")["text"]
    held = groups.cumcount() < (groups.transform("size") * HELD_OUT).round()
    if not held.any():
        raise InputError("No language has two texts, so none can be held out.")
    return rows["text"].isin(distinct.loc[held, "text"]).to_numpy()


def _changed(identifier: Identifier, **controls: Any) -> Identifier:
    return Identifier(models=identifier.models, profile=identifier.profile, **controls)


def _answers(identifier: Identifier, costs: Costs) -> tuple[np.ndarray, np.ndarray, Floats]:
    """The best languages, whether each is given as an answer, and its confidence."""
    found = identifier.decide(costs)
    return np.array(identifier.candidates)[found.best], found.reason == 0, found.confidence


def _search(start: Identifier, costs: Costs, truth: np.ndarray, labels: np.ndarray) -> Identifier:
    """Set the priors from the labels, fit the temperature, then try one change at a time."""
    seen = Counter(code for code in labels.tolist() if code)
    codes = start.candidates if start.profile.candidates else [c for c, _ in seen.most_common()]
    codes = sorted(codes, key=lambda code: -seen[code])
    # Languages seen once stand for those not seen yet (Good-Turing).
    outside = len(labels) - sum(seen[code] for code in codes) + [*seen.values()].count(1)
    best = _changed(
        start,
        candidates=codes,
        tuned_on=start.models.fingerprint,
        priors={c: round((seen[c] + 1) / (seen.total() + len(codes)), 8) for c in codes},
        others=round(min((outside + 0.5) / (len(labels) + 1), 0.9), 8),
        min_confidence=0,
        min_confidence_for={},
    )

    def surprise(temperature: float) -> float:
        guess, _, confidence = _answers(_changed(best, temperature=temperature), costs)
        chance = np.where(guess == truth, confidence, 1 - confidence)
        return float(4 * np.log(temperature) ** 2 - np.log(chance + 1e-4).sum())

    best = _changed(best, temperature=min([0.5, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 5], key=surprise))

    def score(identifier: Identifier) -> float:
        guess, answered, confidence = _answers(identifier, costs)
        right = (guess == truth)[answered]
        return _best_floor(confidence[answered], right, (truth != "").sum(), None)[1]

    # A change must gain more than a few texts' worth, or it is likely to be luck.
    margin, reached = max(3 / len(truth), 0.001), score(best)
    guess = _answers(best, costs)[0]
    for change in _changes(codes, Counter(guess[guess != truth].tolist()), Counter(truth.tolist())):
        dropped = change.pop("without", None)
        kept = [code for code in best.candidates if code != dropped]
        tried = _changed(best, candidates=kept or best.candidates, **change)
        if (value := score(tried)) > reached + margin:
            best, reached = tried, value
    return best


def _changes(codes: list[str], wrong: Counter[str], seen: Counter[str]) -> Iterator[dict[str, Any]]:
    yield from ({"without": code} for code in codes[::-1] if wrong[code] > seen[code] / 2)
    for boost in 0.05, 0.1, 0.14, 0.2, 0.3:
        for tiers in [1], [1, 0.5], [1, 1]:
            yield {"boosts": {c: boost * tier for c, tier in zip(codes, tiers, strict=False)}}
    yield from ({"results_ratio": ratio, "max_returned": 1} for ratio in (1.02, 1.06, 1.1, 1.2))
    yield from ({"max_proportion": share} for share in (0.85, 0.7, 0.55, 0.4, 0.3))
    yield from ({"min_length": length} for length in (3, 5, 8))


def _best_floor(
    confidence: Floats, right: np.ndarray, texts: int, target: float | None
) -> tuple[float, float]:
    """The least confidence at which to answer, and the F0.5 that it gives."""
    floors = np.r_[np.arange(0, 99) / 100, np.arange(990, 1001) / 1000]
    # With few texts the labels alone would mislead, so the confidence makes up the rest.
    weight = len(right) / (len(right) + TRUST)
    expected = weight * right + (1 - weight) * confidence
    bins = np.searchsorted(floors, confidence, side="right") - 1

    def at_or_above(values: Floats | None) -> Floats:
        return np.bincount(bins, values, len(floors))[::-1].cumsum(dtype=np.float64)[::-1]

    hits, answers = at_or_above(expected), at_or_above(None)
    f05 = (1 + BETA2) * hits / np.maximum(BETA2 * texts + answers, 1e-9)
    if target is None:
        # Among floors that do equally well, take the one nearest the best in theory.
        at = np.argmax(f05 - 1e-3 * np.abs(floors - f05.max() / (1 + BETA2)))
    else:
        # Aim a standard error high, so that new texts usually meet the target too.
        errors = (1 - target) * answers
        spread = weight * np.minimum(np.sqrt(target * errors), errors / 2)
        met = (hits >= target * answers + spread) & (floors >= min(target, 0.5))
        at = np.argmax(met | (floors == 1))
    return float(floors[at]), float(f05[at])


def _with_floors(
    tuned: Identifier, costs: Costs, truth: np.ndarray, target: float | None, per_language: bool
) -> Identifier:
    guess, answered, confidence = _answers(tuned, costs)

    def floor(mine: np.ndarray, texts: np.ndarray) -> float:
        return _best_floor(confidence[mine], (guess == truth)[mine], texts.sum(), target)[0]

    own = {code: answered & (guess == code) for code in tuned.candidates if per_language}
    return _changed(
        tuned,
        min_confidence=floor(answered, truth != ""),
        min_confidence_for={c: floor(m, truth == c) for c, m in own.items() if m.sum() >= TRUST},
    )


def _result(identifier: Identifier, costs: Costs, truth: np.ndarray) -> Result:
    guess, answered, confidence = _answers(identifier, costs)
    hit = guess == truth

    def scores(texts: np.ndarray, given: np.ndarray) -> dict[str, Any]:
        n, answers, right = int(texts.sum()), int(given.sum()), int(hit[given].sum())
        return {
            "texts": n,
            "answered": answers,
            "right": right,
            "precision": right / answers if answers else None,
            "recall": right / n if n else None,
            "f05": (1 + BETA2) * right / (BETA2 * n + answers) if right else 0,
        }

    codes = sorted({*truth.tolist(), *guess[answered].tolist()} - {""})
    return Result(
        **scores(truth != "", answered) | {"texts": len(truth)},
        accuracy=hit.mean(),
        calibration_error=calibration_error(confidence, hit),
        languages={c: Scores(**scores(truth == c, answered & (guess == c))) for c in codes},
    )


def _warnings(before: Result, after: Result, target: float | None) -> Iterator[str]:
    if after.f05 < before.f05:
        advice = "The target costs that much." if target else "Consider keeping the old controls."
        yield (
            f"On the held-out texts, F0.5 is worse after tuning: {after.f05:.3f} against "
            f"{before.f05:.3f}. {advice}"
        )
    if target and (after.precision or 0) < target:
        reached = f"it is {after.precision:.1%}" if after.answered else "none gets an answer"
        yield f"The held-out texts miss the target precision of {target:.1%}: {reached}."
    if after.texts < 100:
        yield f"With {count(after.texts, 'text')} held out, these figures are rough."
