"""lm-evaluation-harness's sample logs: a file per model, task and run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

import pandas as pd

from scalewright.errors import InputError, count, some_of
from scalewright.formats.exports.choosing import Chooser, looks_like_id
from scalewright.formats.exports.export import Export
from scalewright.formats.files import decode, stem_of
from scalewright.formats.tables import as_text, heading, json_records, parse_json
from scalewright.tasks.answers import is_missing
from scalewright.tasks.key import CODES, MISSING, plain

_RUN = r"(?P<run>\d{4}-\d\d-\d\dT[\d.:_-]*\d)"
_ENDING = r"( ?\(\d+\))?\.jsonl?(\.gz)?"  # a browser numbers a second download
SAMPLES = re.compile(rf"samples_(?P<task>.+?)(_{_RUN})?{_ENDING}", re.I)
RESULTS = re.compile(rf"results(_{_RUN})?{_ENDING}", re.I)
_UNLISTED_METRICS = ("acc", "acc_norm", "exact_match")  # older logs have no `metrics`
_SCORE, _OWN_ID = "score:", "task/doc_id"


def read_logs(files: Iterable[tuple[PurePath, bytes]], chooser: Chooser) -> Export:
    rows = _samples(files, chooser)
    rows = rows[rows["task"].isin(chooser.matching(rows["task"].unique()))]
    newest = rows["run"] == rows.groupby(["respondent", "task"])["run"].transform("max")
    left_out = Counter({"earlier run": rows.loc[~newest, "file"].nunique()})
    rows = _scored(rows[newest], chooser, left_out)
    fields = rows.filter(regex=r"^doc[._]").fillna("")
    fields[_OWN_ID] = (rows["task"] + "/" + rows["doc_id"]).str.removeprefix("/")
    # A document's own id is seldom unique across tasks, so it is used only if it is known.
    rows["item"] = chooser.items(fields, _OWN_ID, guess=False)
    contents = rows[rows["doc_hash"] != ""].groupby("item")["doc_hash"].nunique()
    if len(changed := contents.index[contents > 1]):
        chooser.note(
            f"The content of {count(len(changed), 'item')} differs between logs: "
            f"{some_of(changed, 3)}. To match by content, choose the item column 'doc_hash'."
        )
    labels = set(map(plain, chooser.key.labels if chooser.key else ()))
    is_graded = bool(chooser.wish("metric") or not set(map(plain, rows["said"])) <= labels)
    if not is_graded:
        chooser.note("The models' own labels are graded by the key, in place of the metric.")
        rows["answer"] = rows["said"]
    return Export("lm-evaluation-harness logs", rows, is_graded, left_out)


def _samples(files: Iterable[tuple[PurePath, bytes]], chooser: Chooser) -> pd.DataFrame:
    """Every line of every log. One file at a time is in memory, since prompts are long."""
    logs, names = [], {}
    wanted = heading(chooser.wish("item_column").removeprefix("doc."))
    for path, data in files:
        text = decode(str(path), data)
        if run := RESULTS.fullmatch(path.name):
            match parse_json(text, str(path)):
                case {"model_name": str(name)} if name.strip():
                    names[path.parent, run["run"] or ""] = name.strip()
        elif lines := list(_lines(str(path), text, wanted)):
            logs.append((path, pd.DataFrame(lines, dtype=object)))
    if not logs:
        raise InputError(f"{chooser.name} has only empty logs.")
    models = _models([path for path, _ in logs], names)
    return pd.concat(
        (log.assign(respondent=models[path], file=str(path), **_run(path)) for path, log in logs),
        ignore_index=True,
    )


def _run(path: PurePath) -> dict[str, str]:
    found = SAMPLES.fullmatch(path.name)
    return found.groupdict("") if found else {"task": "", "run": ""}


def _models(paths: list[PurePath], names: dict[tuple[PurePath, str], str]) -> dict[PurePath, str]:
    """Checkpoints share a name, so namesakes with the same task are told apart by folder."""
    models, folders, in_folder = {}, defaultdict(set), defaultdict(set)
    for (folder, _), name in names.items():
        in_folder[folder].add(name)
    for path in paths:
        run, siblings = _run(path), in_folder[path.parent]
        name = names.get((path.parent, run["run"]), min(siblings) if len(siblings) == 1 else "")
        models[path] = name or path.parent.name.replace("__", "/") or stem_of(path)
        folders[models[path], run["task"]].add(path.parent)
    shared = {model for (model, _), where in folders.items() if len(where) > 1}
    return {p: p.parent.as_posix() if model in shared else model for p, model in models.items()}


def _lines(name: str, text: str, wanted: str) -> Iterator[dict[str, str]]:
    for number, sample in json_records(name, text):
        place = f"{name}, line {number}"
        doc, metrics = sample.get("doc", {}), sample.get("metrics", _UNLISTED_METRICS)
        if not ("doc_id" in sample and isinstance(doc, dict) and isinstance(metrics, list | tuple)):
            raise InputError(f"{place} is not a sample, with 'doc_id', 'doc' and 'metrics'.")
        yield {
            "place": place,
            "filter": as_text(sample.get("filter", "none")),
            "said": _said(sample),
            **{field: as_text(sample.get(field)) for field in ("doc_id", "doc_hash")},
            **{
                f"doc.{f}": as_text(doc[f]) for f in doc if looks_like_id(f) or heading(f) == wanted
            },
            **{_SCORE + m: as_text(sample[m]) for m in map(str, metrics) if m in sample},
        }


def _said(sample: dict[str, Any]) -> str:
    """The generated answer, or the likeliest option. Blank for a task of any other shape."""
    try:
        match sample["filtered_resps"]:
            case [str(generated)]:
                return generated.strip()[:200]
            case options:
                best = max(range(len(options)), key=lambda at: float(options[at][0]))
                return as_text(sample["arguments"][f"gen_args_{best}"]["arg_1"])[:200]
    except LookupError, TypeError, ValueError:
        return ""


def _scored(rows: pd.DataFrame, chooser: Chooser, left_out: Counter[str]) -> pd.DataFrame:
    """Keep one filter of each task, and one of its metrics as the `answer`."""
    metrics = [name.removeprefix(_SCORE) for name in rows.columns if name.startswith(_SCORE)]
    wanted_metric = chooser.named("metric", metrics)
    wanted_filter = chooser.named("filter", rows["filter"].unique())
    kept, tasks = [], defaultdict(list)
    for task, own in rows.groupby("task", sort=False):
        filters = list(own["filter"].unique())
        filter = str(wanted_filter if wanted_filter in filters else filters[0])
        n_logs, own = own["file"].nunique(), own[own["filter"] == filter]
        left_out["differently filtered log"] += n_logs - own["file"].nunique()
        scores = {m: own[_SCORE + m].dropna() for m in metrics if own[_SCORE + m].notna().any()}
        binary = sorted(
            (m for m in scores if set(map(plain, scores[m].unique())) <= {*CODES, *MISSING}),
            key=lambda m: (m not in ("acc", "exact_match"), m),
        )
        metric = str(wanted_metric) if wanted_metric in scores else next(iter(binary), "")
        if not metric:
            left_out["ungraded task"] += 1
            continue
        kept.append(own.assign(answer=own[_SCORE + metric].fillna("")))
        left_out["unscored sample"] += int(is_missing(kept[-1]["answer"].to_numpy(), None).sum())
        tasks[_choice("Metric", metric, binary), _choice("filter", filter, filters)].append(task)
    if not kept:
        raise InputError(f"{chooser.name} has no metric of 1 and 0. It has {some_of(metrics)}.")
    for choices, which in tasks.items():
        chooser.note(", ".join(choices) + f", for {some_of(which, 3)}" * (len(tasks) > 1) + ".")
    return pd.concat(kept)


def _choice(what: str, chosen: str, offered: list[str]) -> str:
    others = [name for name in offered if name != chosen]
    return f"{what} '{chosen}'" + f" (not {some_of(others)})" * bool(others)
