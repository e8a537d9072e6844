"""Qualtrics' CSV: a row per response, under up to three rows of headers."""

import re
from collections import Counter
from dataclasses import replace

import pandas as pd

from scalewright.formats.exports.choosing import Chooser
from scalewright.formats.exports.export import Export
from scalewright.formats.exports.surveys import is_personal, survey_rows
from scalewright.formats.tables import RESPONDENT, Table, heading
from scalewright.tasks.key import CODES, plain

_LEGACY = (
    *("ResponseId", "ResponseSet", "Name", "ExternalDataReference", "EmailAddress"),
    *("IPAddress", "Status", "StartDate", "EndDate", "Finished"),
)
_NUMBERED = {f"v{number}": name for number, name in enumerate(_LEGACY, start=1)}
_CURRENT = (
    *("Progress", "Duration (in seconds)", "RecordedDate", "ExternalReference"),
    *("DistributionChannel", "UserLanguage"),
)
_METADATA = set(map(heading, _LEGACY + _CURRENT))
_PANEL_IDS = set(map(heading, (*RESPONDENT, "prolific_pid", "prolific_id", "pid")))
_PANEL_IDS -= {"model", "system", "subject"}  # in a survey, these name a condition
# Text entry, timing and display order add a word to the question's id.
_CHOICE = re.compile(r"""ImportId["']: *["'](\w+_)?QID\d+([#_-]x?\d+)*["']""", re.I)
_PREVIEW = r"(1|2|17)$|.*(preview|test)"
_ADVICE = " Qualtrics exports either choice text or numeric values: use the one that the key has."
_SPAM = r"(8|9|12)$|.*spam"


def is_survey(table: Table) -> bool:
    has_ids = len(_METADATA.intersection(table.headings)) > 2 and any(
        text.startswith("R_") or heading(text) == "responseid"
        for text in table.column("ResponseId")[:2]
    )
    return has_ids or _is_legacy(table) or any(map(_are_import_ids, table.cells[:2]))


def _is_legacy(table: Table) -> bool:
    # R names a matrix's columns V1, V2 and so on too.
    is_numbered = _NUMBERED.keys() <= set(table.headings)
    return is_numbered and "responseid" in map(heading, table.column("V1")[:1])


def _are_import_ids(row: list[str]) -> bool:
    return any(text.startswith("{") and "importid" in text.casefold() for text in row)


def read_survey(table: Table, chooser: Chooser) -> Export:
    if _is_legacy(table):
        table = replace(table, header=[_NUMBERED.get(heading(n), n) for n in table.header])
    n_headers = _n_headers(table)
    headers, table = table.cells[:n_headers], table.after(n_headers)
    answers = pd.DataFrame(table.cells, columns=table.header, dtype=object).replace("-99", "")
    asked = [
        name in chooser.known or not (heading(name) in _METADATA or is_personal(name))
        for name in table.header
    ]
    answers = answers.loc[:, asked]
    typed = _not_multiple_choice(answers, headers[:, asked].tolist())
    about = pd.DataFrame({"respondent": _respondents(table, chooser, typed)})
    about["place"] = table.places()
    dates = table.column("RecordedDate", "EndDate")
    about["time"] = pd.to_datetime(dates, format="ISO8601", errors="coerce", utc=True)
    why = _why_left_out(table)
    rows = survey_rows(about[why == ""], answers[why == ""], chooser, typed)
    return Export("a Qualtrics survey", rows, False, Counter(why[why != ""]), _ADVICE)


def _n_headers(table: Table) -> int:
    """How many rows under the names are headers too. People delete either or both."""
    for at, row in enumerate(table.cells[:2]):
        if _are_import_ids(row):
            return at + 1
    return sum(not re.search(r"^R_|\d", text) for text in table.column("ResponseId")[:1])


def _not_multiple_choice(answers: pd.DataFrame, headers: list[list[str]]) -> set[str]:
    names = list(answers.columns)
    if headers and any("importid" in text.casefold() for text in headers[-1]):
        return {n for n, text in zip(names, headers[-1], strict=True) if not _CHOICE.search(text)}
    # Embedded data has its name for its wording.
    typed = {n for row in headers for n, text in zip(names, row, strict=True) if n == text}
    typed |= {n for n in names if n.upper().endswith("_TEXT") or heading(n) in _PANEL_IDS}
    worded = {n for n, c in answers.items() if not all(plain(t).isdigit() for t in set(c) - {""})}
    # Where choices were exported as numbers, whatever is not a number was typed.
    is_numeric = 2 * len(worded - typed) <= len(set(names) - typed)
    return typed | set(map(str, worded)) if is_numeric else typed


def _respondents(table: Table, chooser: Chooser, typed: set[str]) -> "pd.Series[str]":
    """A panel's id shows who took the survey twice, which the response's id cannot."""
    offered = [name for name in table.header if not is_personal(name)]
    panels = {n: _filled(table.column(n)).dropna() for n in typed if heading(n) in _PANEL_IDS}
    # Where most have a space in them, people were asked for their names.
    panels = {n: ids for n, ids in panels.items() if ids.str.contains(" ").mean() < 0.5}
    candidates = sorted(panels)
    if not panels or any(2 * ids.nunique() <= len(ids) > 2 for ids in panels.values()):
        candidates.append("ResponseId")  # what many share may be a condition, not a person
    chosen = chooser.named("respondent_column", offered)
    chosen = chosen or chooser.only("respondent_column", candidates)
    table.require(chosen)
    chooser.note(f"Respondent ids: '{chosen}'.")
    return _filled(table.column(chosen)).fillna(table.column("ResponseId"))


def _filled(ids: "pd.Series[str]") -> "pd.Series[str]":
    """A link that was never filled in leaves its placeholder, such as {{%PROLIFIC_PID%}}."""
    return ids.mask(ids.str.match(r"$|\$?\{"))


def _why_left_out(table: Table) -> "pd.Series[str]":
    status, channel = (table.column(n).map(plain) for n in ("Status", "DistributionChannel"))
    finished = table.column("Finished").map(plain).map(CODES)
    # In an export of choice text, True and False are in the account's language.
    stopped = ~table.column("Progress").map(plain).isin(["100", ""])
    why = pd.Series("", status.index, dtype=object)
    why[(finished == 0) | (finished.isna() & stopped)] = "unfinished response"
    why[status.str.match(_SPAM)] = "spam response"
    why[status.str.match(_PREVIEW) | channel.isin(["preview", "test"])] = "preview"
    return why
