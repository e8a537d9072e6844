"""Choose a language from the costs, or abstain."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scalewright.errors import InputError, some_of
from scalewright.formats.files import Source
from scalewright.language.confidence import BOOST_ODDS, calibration_for
from scalewright.language.costs import Costs, scorer_for
from scalewright.language.files import shipped
from scalewright.language.models import Models
from scalewright.language.names import language_code
from scalewright.language.profile import Profile
from scalewright.language.words import Floats, Ints

REASONS = ["", "too short", "ambiguous", "no match", "unsure"]
MIN_CONFIDENCE = 0.1

Texts = Iterable[str | None]


class Decisions(NamedTuple):
    best: Ints  # a position among the candidates
    confidence: Floats
    reason: Ints  # a position in REASONS
    returned: Ints
    ratio: Floats
    proportion: Floats


@dataclass(frozen=True)
class Identification:
    """One row of `identify_many`, with the languages that TextCat returns, best first."""

    best: str
    language: str
    confidence: float
    reason: str
    returned: int
    ratio: float
    proportion: float
    languages: list[str]


class Identifier:
    """TextCat with confidence. `controls` are fields of `Profile`, and override `profile`'s.

    References
    ----------
    Cavnar and Trenkle (1994). N-gram-based text categorization. SDAIR, 161-175.
    Jones (2016). TextCat and confidence. Wikimedia Foundation notes.
    """

    def __init__(
        self,
        candidates: Iterable[str] | None = None,
        *,
        models: Models | None = None,
        profile: Profile | Source | None = None,
        **controls: Any,
    ) -> None:
        if not isinstance(profile, Profile):
            profile = Profile() if profile is None else Profile.load(profile)
        if candidates is not None:
            controls["candidates"] = [candidates] if isinstance(candidates, str) else [*candidates]
        self.profile = profile = profile.changed(**controls)
        self.models = shipped() if models is None else models
        if profile.tuned_on and profile.tuned_on != self.models.fingerprint:
            raise InputError("The profile was tuned on other models. Give those, or tune it again.")
        self.candidates = list(dict.fromkeys(map(self.code, profile.candidates or self.models)))
        self.scorer = scorer_for(self.models, profile.max_ngrams, profile.classic)
        fitted = calibration_for(self.scorer.size, profile.classic)
        self.calibration = fitted._replace(sharpness=fitted.sharpness / profile.temperature)

        self._columns = pd.Index(list(self.models)).get_indexer(pd.Index(self.candidates))
        self._boosts = self._by_candidate(profile.boosts, 0)
        self._shares = self._prior_shares()
        floor = profile.min_confidence
        floor = (0 if profile.classic else MIN_CONFIDENCE) if floor is None else floor
        self._floors = self._by_candidate(profile.min_confidence_for, floor)
        # Languages that are no candidates cannot win, but a text that fits them lowers confidence.
        outside = len(self.models) - len(self.candidates)
        self._priors = np.full(len(self.models), profile.others / max(outside, 1), np.float32)
        weights = self._shares * np.exp(BOOST_ODDS * self._boosts)
        self._priors[self._columns] = (1 - profile.others) * weights / weights.sum()

    def identify_many(self, texts: Texts) -> pd.DataFrame:
        """A row per text. `best` is always the top guess, and `language` is "" on abstaining.

        `confidence` is the probability that `best` is right, and `reason` says why it abstained.
        TextCat's three measures are `returned` (languages within the results ratio), `ratio`
        (second cost over best) and `proportion` (best cost over worst).
        """
        parts = zip(*map(self.decide, self.costs_of(texts)), strict=True)
        found = Decisions(*map(np.concatenate, parts))
        return pd.DataFrame(self._named(found), index=index_of(texts))

    def identify(self, text: str) -> Identification:
        (costs,) = self.costs_of([text])
        row = {name: column.item() for name, column in self._named(self.decide(costs)).items()}
        boosted, adjusted = self._adjusted(costs)
        close = np.argsort(adjusted[0], kind="stable")[: row["returned"] if row["language"] else 0]
        kept = close[boosted[0, close] <= costs.worst[0] * self.profile.max_proportion]
        return Identification(**row, languages=[self.candidates[at] for at in kept])

    def probabilities(self, texts: Texts) -> pd.DataFrame:
        """Each candidate's probability, given that the text is in one of them."""
        priors = self._priors[self._columns].astype(float)
        parts = [
            self.calibration.chances(
                c.proportions[:, self._columns].astype(float), c.evidence, priors
            )
            for c in self.costs_of(texts)
        ]
        return pd.DataFrame(np.vstack(parts), index_of(texts), self.candidates)

    def costs(self, texts: Texts) -> pd.DataFrame:
        """Each candidate's cost, after boosts and priors."""
        parts = [self._adjusted(costs)[1] for costs in self.costs_of(texts)]
        return pd.DataFrame(np.vstack(parts), index_of(texts), self.candidates)

    def code(self, label: str) -> str:
        """The model that a code or a name stands for."""
        if (code := model_named(self.models, label)) is None:
            known = some_of(self.models, 80)
            raise InputError(f"There is no model for {some_of([label])}. There are {known}.")
        return code

    def costs_of(self, texts: Texts) -> Iterator[Costs]:
        return self.scorer.costs(as_strings(texts), self.profile.min_freq)

    def decide(self, costs: Costs) -> Decisions:
        profile, rows, proportions = self.profile, np.arange(len(costs.worst)), costs.proportions
        boosted, adjusted = self._adjusted(costs)
        best = adjusted.argmin(axis=1)
        lowest, column = adjusted[rows, best], self._columns[best]
        returned = (adjusted <= lowest[:, None] * profile.results_ratio).sum(axis=1)
        proportion = proportions[rows, column]
        beyond = boosted[rows, best] > costs.worst * profile.max_proportion
        adjusted[rows, best] = np.inf
        ratio = np.ones(len(rows))
        np.divide(adjusted.min(axis=1), lowest, out=ratio, where=lowest > 0)

        # Confidence rests on the costs before boosts, which would swamp a long text's evidence.
        chance = self.calibration.chances(proportions, costs.evidence, self._priors)[rows, column]
        fit = (1 - proportion) / self.scorer.usual[column]
        confidence = chance * self.calibration.plausible(fit, costs.evidence)
        tests = [
            (costs.lengths < max(profile.min_length, 1), "too short"),
            ((proportion == 1) & (not profile.classic), "no match"),
            (returned > profile.max_returned, "ambiguous"),
            (beyond, "no match"),
            (confidence < self._floors[best], "unsure"),
        ]
        reason = np.select([test for test, _ in tests], [REASONS.index(why) for _, why in tests])
        return Decisions(best, confidence, reason, returned, ratio, proportion.astype(float))

    def _adjusted(self, costs: Costs) -> tuple[Floats, Floats]:
        """The candidates' costs after boosts, and after priors as well."""
        boosted = costs.totals.take(self._columns, axis=1)
        if self._boosts.any():
            # A half rounds upwards, even one that binary arithmetic leaves a hair short.
            boosted = np.floor(boosted * (1 - self._boosts) + 0.5 + 1e-7)
        if not self.profile.priors:
            return boosted, boosted
        # A rarer language pays the cost that lowers its log odds by as much as its prior does.
        worst, power = costs.worst.clip(1)[:, None], self.calibration.power
        handicap = np.log(self._shares.max() / self._shares).astype(np.float32)
        scaled = (boosted.clip(0) / worst) ** power
        scaled += handicap / self.calibration.scale(costs.evidence)
        return boosted, worst * scaled ** (1 / power)

    def _named(self, found: Decisions) -> dict[str, Any]:
        best = np.array(self.candidates, object)[found.best]
        named = {"best": best, "language": np.where(found.reason > 0, "", best)}
        return named | found._asdict() | named | {"reason": np.array(REASONS, object)[found.reason]}

    def _by_candidate(self, values: Mapping[str, float], default: float) -> Floats:
        given = {self.code(label): value for label, value in values.items()}
        return np.array([given.get(code, default) for code in self.candidates], float)

    def _prior_shares(self) -> Floats:
        """Candidates without a prior share what the others leave of 1."""
        shares = self._by_candidate(self.profile.priors, 0)
        if missing := (shares == 0).sum():
            if shares.sum() >= 1:
                raise InputError("Give every candidate a prior, or priors that add up to under 1.")
            shares[shares == 0] = (1 - shares.sum()) / missing
        return shares


def model_named(models: Models, label: str) -> str | None:
    """Models may have any name, such as `no` for the language that is `nb` here."""
    if label in models:
        return label
    code = language_code(str(label))
    if code is None or code in models:
        return code
    return next((name for name in models if language_code(name) == code), None)


def as_strings(texts: Texts) -> list[str]:
    if isinstance(texts, str | bytes | pd.DataFrame):
        raise InputError(f"Give a list or a column of texts, not one {type(texts).__name__}.")
    listed = texts.tolist() if isinstance(texts, pd.Series | np.ndarray) else texts
    return [text if isinstance(text, str) else _as_string(text) for text in listed]


def _as_string(value: Any) -> str:
    if isinstance(value, bytes) or not pd.api.types.is_scalar(value):
        raise InputError(f"Each text must be a string, not {type(value).__name__}.")
    return "" if pd.isna(value) else str(value)


def index_of(texts: Texts) -> "pd.Index[Any] | None":
    return texts.index if isinstance(texts, pd.Series) else None
