"""Tell from a file's content which tool wrote it."""

import os
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path, PurePath

import pandas as pd

from scalewright.errors import InputError
from scalewright.formats.clue_studies import submission_in
from scalewright.formats.exports import label_studio, lm_eval, mturk, py_irt, qualtrics
from scalewright.formats.exports.choosing import Chooser
from scalewright.formats.exports.export import Export
from scalewright.formats.files import Source, decode, name_of, read_bytes
from scalewright.formats.folders import Folder, is_folder
from scalewright.formats.tables import Table, json_records, json_table, parse_json, table_in

_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:(?P<list>\[)\s*[{\]]|\{\s*".*\}\s*(?:\n|$))')
_LABEL_STUDIO = [{"data"}, {"annotations"}, {"id", "annotator"}]  # the last is its JSON-MIN
_EXPORTS = re.compile(r".*\.(csv|tsv|xlsx|json|jsonl|jsonlines)(\.gz)?", re.I)


def recognise(source: Source, chooser: Chooser) -> Export | Table:
    """Read another tool's export, or a folder of them. Any other file is read as a table."""
    if is_folder(source):
        return _folder(Folder(source), chooser)
    return _file(name_of(source), read_bytes(source), chooser, source)


def _file(name: str, data: bytes, chooser: Chooser, source: Source | None = None) -> Export | Table:
    if lm_eval.RESULTS.fullmatch(name) and b'"n-shot"' in data:
        raise InputError(
            f"{name} has only totals. Run lm-evaluation-harness with --log_samples, and give "
            "the samples_*.jsonl files or their folder."
        )
    if chooser.key and (table := submission_in(name, data, chooser.key, chooser.known)):
        return table
    if start := _JSON.match(data):
        text = decode(name, data)
        if start["list"]:
            listed = parse_json(text, name)
            if not listed or any(fields <= listed[0].keys() for fields in _LABEL_STUDIO):
                return label_studio.read_tasks(name, listed, chooser)
            return json_table(name, text)
        _, first = next(json_records(name, decode(name, start[0])))
        if {"subject_id", "responses"} <= first.keys():
            return py_irt.read_subjects(name, text)
        if {"irt_model", "diff"} <= first.keys():
            raise InputError(f"{name} has py-irt's parameters. Give the responses behind them.")
        if "doc_id" in first and first.keys() & {"resps", "filtered_resps"}:
            return lm_eval.read_logs(_with_its_results(name, data, source), chooser)
    table = table_in(name, data)
    if mturk.is_batch(table):
        return mturk.read_batch(table, chooser)
    return qualtrics.read_survey(table, chooser) if qualtrics.is_survey(table) else table


def _with_its_results(
    name: str, data: bytes, source: Source | None
) -> list[tuple[PurePath, bytes]]:
    """A log does not name its model. Its folder does, or the results file beside it."""
    if not (isinstance(source, str | os.PathLike) and lm_eval.SAMPLES.fullmatch(name)):
        return [(PurePath(name), data)]
    folder = Path(os.path.abspath(source)).parent  # noqa: PTH100, as a link's name is the one meant
    results = [path for path in folder.glob("results*") if lm_eval.RESULTS.fullmatch(path.name)]
    files = {name: data} | {path.name: read_bytes(path) for path in sorted(results)}
    return [(PurePath(folder.name, each), content) for each, content in files.items()]


def _folder(folder: Folder, chooser: Chooser) -> Export:
    if logs := folder.find(lm_eval.SAMPLES):
        paths = logs + folder.find(lm_eval.RESULTS)
        return lm_eval.read_logs(((path, folder.read(path)) for path in paths), chooser)
    parts: list[Export] = []
    for path in folder.find(_EXPORTS):
        part = _file(str(path), folder.read(path), chooser)
        if isinstance(part, Table) or (parts and part.layout != parts[0].layout):
            raise InputError(
                f"{folder.name} must hold one tool's exports and nothing else, and {path} is not "
                "one. Give that file by itself, or take it out."
            )
        parts.append(part)
    if not parts:
        raise InputError(f"{folder.name} holds no exports, and no samples_*.jsonl logs.")
    rows = pd.concat(part.rows for part in parts)
    return replace(parts[0], rows=rows, left_out=sum((p.left_out for p in parts), Counter()))
