"""Mechanical Turk's batch results: a row per assignment."""

import re
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.formats.exports.choosing import Chooser, looks_like_id
from scalewright.formats.exports.export import Export, several
from scalewright.formats.exports.surveys import is_personal, survey_rows
from scalewright.formats.tables import ITEM_OR_ID, Table, flattened, heading, parse_json

_NUMBER = re.compile(r"[_-]?(\d+)(?=\D*$)")
_ITEM_IDS = {heading(name) for name in ITEM_OR_ID if name.endswith("id")}
_ECHOES = {"workerid", "assignmentid", "hitid"}  # forms often send these back as answers


def is_batch(table: Table) -> bool:
    return {"hitid", "workerid"} <= set(table.headings) and bool(_columns(table, "Answer"))


def read_batch(table: Table, chooser: Chooser) -> Export:
    rejected = table.column("AssignmentStatus").str.casefold() == "rejected"
    rejected |= table.column("Reject") != ""  # marked in the file, to be uploaded to Amazon
    about = pd.DataFrame({"respondent": table.column("WorkerId"), "place": table.places()})
    times = table.column("SubmitTime").str.replace(r"^\w+ | [A-Z]{3,4}(?= )", "", regex=True)
    about["time"] = pd.to_datetime(times, format="%b %d %H:%M:%S %Y", errors="coerce")
    answers = _answers(table)
    answers = answers[[n for n in answers.columns if n in chooser.known or not is_personal(n)]]
    inputs = pd.DataFrame(_columns(table, "Input"), about.index).add_prefix("Input.")
    for name in answers.columns:
        if heading(_NUMBER.sub("", name)) in _ITEM_IDS:  # a hidden field that says what was shown
            inputs[f"Answer.{name}"] = answers.pop(name)
    if not len(answers.columns):
        raise InputError(f"{table.name} has no answers.")
    is_survey = inputs.empty or (
        not _numbered(inputs) and any(name in chooser.known for name in answers.columns)
    )
    if is_survey and len(answers.columns) > 1 and not chooser.wish("item_column"):
        rows = survey_rows(about[~rejected], answers[~rejected], chooser)
    else:
        rows = _item_rows(about, table.column("HITId"), inputs, answers, chooser)
        rows = rows[~rejected[rows.index].to_numpy()]
    left_out = Counter({"rejected assignment": int(rejected.sum())})
    return Export("Mechanical Turk batch results", rows, False, left_out)


def _columns(table: Table, kind: str) -> "dict[str, pd.Series[str]]":
    found = (re.fullmatch(rf"{kind}\.(.+)", text, re.I) for text in table.header)
    return {
        name[1]: pd.Series(table.cells[:, at], dtype=object)
        for at, name in enumerate(found)
        if name and heading(name[1]) not in _ECHOES
    }


def _answers(table: Table) -> pd.DataFrame:
    """A column per question, however the form sent it."""
    # A field that was left empty comes back as {}.
    columns = {name: cells.replace("{}", "") for name, cells in _columns(table, "Answer").items()}
    for name in [name for name in columns if heading(name) == "taskanswers"]:
        forms = list(map(_form, columns.pop(name), table.places(), strict=True))
        columns |= {str(n): c for n, c in pd.DataFrame(forms, dtype=object).fillna("").items()}
    options: dict[str, dict[str, str]] = defaultdict(dict)
    for name, cells in columns.items():
        is_option = "." in name and not name.endswith(".label")  # whose label may be True
        if is_option and {text.casefold() for text in cells.unique()} <= {"true", "false", ""}:
            question, option = _question_and_option(name)
            options[question][option] = name
    for question, of in options.items():
        if len(of) == 1:  # a box by itself is a question, answered true or false
            continue
        names = np.array(list(of))
        ticked = np.column_stack([columns.pop(n).str.casefold() == "true" for n in of.values()])
        patterns, which = np.unique(ticked, axis=0, return_inverse=True)
        spelt = np.array([several(names[pattern].tolist()) for pattern in patterns], dtype=object)
        columns[question] = pd.Series(spelt[which.ravel()], dtype=object)
    return pd.DataFrame(columns)


def _question_and_option(name: str) -> tuple[str, str]:
    """`mood.happy` is an option of `mood`. `happy.happy` and `happy.on` name no question."""
    question, _, option = name.rpartition(".")
    if option not in ("on", question):
        return question, option
    number = _NUMBER.search(question)
    stem = _NUMBER.sub("", question)
    group = "ticked" if option == "on" else "choice"
    return (group + number[0], stem) if number and stem else (group, question)


def _form(text: str, place: str) -> dict[str, str]:
    match parse_json(text or "{}", place):
        case dict(form) | [dict(form)]:
            return dict(flattened(form))
    raise InputError(f"{place}: Answer.taskAnswers is not the JSON of one form.")


def _item_rows(
    about: pd.DataFrame,
    hits: "pd.Series[str]",
    inputs: pd.DataFrame,
    answers: pd.DataFrame,
    chooser: Chooser,
) -> pd.DataFrame:
    """A row for each item of each assignment, indexed by the assignment."""
    shown, questions = _numbered(inputs), _questions(inputs, answers, chooser)
    given = {name: answers[list(of.values())].to_numpy().ravel() for name, of in questions.items()}
    slots = questions[chooser.question(given)]
    varying = {stem: of for stem, of in shown.items() if slots.keys() <= of.keys()}
    shared = inputs.drop(columns=[name for of in varying.values() for name in of.values()])
    fields = pd.concat(
        shared.assign(**{stem: inputs[of[number]] for stem, of in varying.items()}).assign(
            HITId=hits + f"-{number}" * (number >= 0)
        )
        for number in slots
    )
    if texts := [name for name in fields.columns if name != "HITId"]:
        fields["HITId"] = chooser.first_ids(fields["HITId"], fields[texts])
    items = chooser.items(fields, "HITId").to_numpy()
    if len(slots) > 1:
        if len(about) and (items.reshape(len(slots), -1) == items[: len(about)]).all():
            raise chooser.doubt("question", slots.values(), "asks several questions of each item")
        chooser.note(f"Each assignment holds {len(slots)} items.")
    rows = pd.concat(about.assign(answer=answers[name]) for name in slots.values())
    rows["item"] = items
    return rows.sort_index(kind="stable")


def _questions(
    inputs: pd.DataFrame, answers: pd.DataFrame, chooser: Chooser
) -> dict[str, dict[int, str]]:
    """Each question's column for each item. Numbers mean items only if inputs have them too."""
    shown, wish = _numbered(inputs), heading(chooser.wish("question")).removeprefix("answer")
    repeated = {
        stem: of
        for stem, of in _numbered(answers).items()
        if len(of) > 1
        and any(of.keys() <= numbers.keys() for numbers in shown.values())
        and wish not in map(heading, of.values())
    }
    # Two texts without ids are as likely a pair with two questions, so both readings are offered.
    fewest = 2 if any(map(looks_like_id, shown)) else 3
    taken = {name for of in repeated.values() if len(of) >= fewest for name in of.values()}
    return {name: {-1: name} for name in answers.columns if name not in taken} | repeated


def _numbered(frame: pd.DataFrame) -> dict[str, dict[int, str]]:
    """Columns such as `text_1` and `text_10`, by their stem and in the order of their numbers."""
    stems: dict[str, dict[int, str]] = defaultdict(dict)
    longest: Counter[str] = Counter()
    for name in frame.columns:
        for number in re.finditer(r"[_-]?(\d+)", name):
            stem = name[: number.start()] + name[number.end() :]
            stems[stem or "answer"][int(number[1][:18])] = name
    for of in stems.values():
        longest |= Counter(dict.fromkeys(of.values(), len(of)))
    # In `item7_q2`, the number that runs further counts the items.
    return {
        stem: dict(sorted(of.items()))
        for stem, of in stems.items()
        if any(longest[name] == len(of) for name in of.values())
    }
