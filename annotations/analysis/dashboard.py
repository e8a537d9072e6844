"""The figures on a study's dashboard, as plain data for the page and the API alike."""

from collections import Counter
from typing import Any

import pandas as pd

from annotations.analysis.flags import flags
from annotations.analysis.memory import remembered
from annotations.analysis.tally import Tally
from annotations.dealing import Deck
from annotations.models import Participant

State = Participant.State
Record = dict[str, Any]

AGREEMENT = (
    "fleiss_kappa",
    "krippendorff_alpha",
    "pairwise",
    "pairwise_f1",
    "majority",
    "supermajority",
)


def records(table: pd.DataFrame) -> list[Record]:
    """With None where pandas has NaN, which JSON cannot spell."""
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [{str(name): value for name, value in row.items()} for row in rows]


def _number(value: Any) -> float | None:
    return None if pd.isna(value) else float(value)


def funnel(tally: Tally) -> list[Record]:
    """Each step from the link to a counted completion, and where those who fell away went."""
    study, people = tally.study, tally.people[tally.people["source"] == Participant.Source.LINK]

    def step(name: str, now: pd.DataFrame, before: pd.DataFrame, by: str) -> Record:
        lost = before[by].drop(now.index).value_counts()
        words = dict(State.choices) | {State.WORKING: "Not finished"}
        exits = {str(words.get(str(why), why)).lower(): int(n) for why, n in lost.items()}
        return {"step": name, "people": len(now), "exits": exits}

    reached = people["withdrew_from"].mask(people["withdrew_from"] == "", people["state"])
    eligible = people[reached != State.INELIGIBLE]
    passed = eligible[
        (reached[eligible.index] != State.SCREENED_OUT)
        & (eligible["position"] >= eligible["screening_end"])
        & (eligible["writing_check"] != Participant.WritingCheck.DUE)
    ]
    finished = passed[reached[passed.index] == State.FINISHED]
    declined = {"declined": study.declines} if study.declines else {}
    return [
        {"step": "Arrived", "people": max(study.visits, len(people) + study.declines), "exits": {}},
        {"step": "Consented", "people": len(people), "exits": declined},
        step("Met the entry rules", eligible, people, "state"),
        step("Passed screening", passed, eligible, "state"),
        step("Finished", finished, passed, "state"),
        step("Finished and counted", finished[finished["left_out"] == ""], finished, "left_out"),
    ]


@remembered
def item_figures(tally: Tally) -> pd.DataFrame:
    """By test item: counted answers, their median seconds, and the top label."""
    groups, items = tally.counted.groupby("item"), tally.test_items
    table = pd.DataFrame({"item": items["name"]})
    table["answers"] = groups.size().reindex(items.index, fill_value=0)
    table["seconds"] = groups["seconds"].median()
    if tally.has_votes:
        tops, counts = tally.votes.items[["top", "share"]], tally.votes.counts
        tops = tops.assign(is_tie=counts.eq(counts.max(axis=1), axis=0).sum(axis=1) > 1)
        return table.join(tops.assign(top=tops["top"].map(tally.key.shown)), on="item")
    return table.assign(top=None, share=None, is_tie=None)


def votes_on(tally: Tally, item: int) -> Counter[str]:
    answers = tally.answers_to(item)
    return Counter(filter(None, tally.given(answers[answers["person"].isin(_counted(tally))])))


@remembered
def _counted(tally: Tally) -> pd.Index:
    return tally.counted_people.index


@remembered
def respondents_to_build_on(tally: Tally) -> int:
    return tally.gradable(tally.counted)[0]["person"].nunique()


@remembered
def disputed_items(tally: Tally) -> list[str]:
    return list(tally.votes.disputed(tally.key).index)


def dashboard(tally: Tally) -> Record:
    return _overview(tally) | {"places": Deck(tally.study).places}


@remembered
def _overview(tally: Tally) -> Record:
    answers, people = tally.counted, tally.people
    per_item = answers["item"].value_counts().reindex(tally.test_items.index, fill_value=0)
    votes = tally.votes if tally.has_votes else None
    disputed = votes.disputed(tally.key).reset_index(names="item") if votes else pd.DataFrame()
    counted = people.loc[answers["person"].unique()]
    finished = counted.query("state == 'finished' and source == 'link'")
    return {
        "funnel": funnel(tally),
        "places_taken": int(people["holds_place"].sum()),
        "annotators": len(counted),
        "unfinished": int((counted["state"] != State.FINISHED).sum()),
        "uploaded": int((people["source"] != Participant.Source.LINK).sum()),
        "left_out": {reason: len(names) for reason, names in tally.left_out().items()},
        "writing_to_read": len(tally.unread_writers),
        "answers": len(answers),
        "answers_per_item": {
            name: _number(per_item.agg(name)) for name in ("min", "median", "max")
        },
        "seconds_per_item": _number(answers["seconds"].median()),
        "minutes_per_annotator": _number(finished["seconds"].astype(float).median() / 60),
        "agreement": {name: _number(getattr(votes, name, None)) for name in AGREEMENT},
        "disputed": [
            row | {name: tally.key.shown(row[name]) for name in ("gold", "top")}
            for row in records(disputed)
        ],
        "without_gold": int((tally.test_items["gold"] == "").sum()),
        "keyed_by_crowd": len(tally.key.by_crowd),
    }


@remembered
def annotator_figures(tally: Tally) -> pd.DataFrame:
    """By participant: their standing, their work and their flags."""
    found, people = flags(tally), tally.people
    table = people[["name", "source", "state", "left_out", "why", "decision", "reason"]]
    return table.rename(columns={"name": "respondent"}).assign(
        **tally.by_person[["answers", "accuracy", "median_seconds"]],
        checks=people["checks"],
        failed_checks=people["failed_checks"],
        flags=pd.Series([found.get(pk, {}) for pk in people.index], people.index, dtype=object),
    )


def annotator_table(tally: Tally, *, identify: bool) -> pd.DataFrame:
    """For use outside the site. Declarations and a researcher's reasons may identify someone."""
    table = annotator_figures(tally)
    if identify:
        return table.join(tally.identities)
    is_personal = (table["why"] == table["reason"]) | (table["state"] == State.INELIGIBLE)
    why = table["why"].mask(is_personal, "")
    return table.assign(why=why).drop(columns="reason")
