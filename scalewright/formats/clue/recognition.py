"""Tell a CLUE task's data file from any other file."""

import json
import re

from scalewright.formats.clue.tasks import TASKS
from scalewright.formats.tables import as_text

_DOCUMENTS = {
    "c3": re.compile(r'\[\s*\[\s*\[.*?"choice"\s*:', re.DOTALL),
    "cmrc2018": re.compile(r'[\[{].*?"qas"\s*:\s*\[', re.DOTALL),
}
_OWN_FIELDS = {
    "iflytek": {"sentence", "label_des"},
    "tnews": {"sentence", "label_desc"},
    "ocnli": {"sentence1", "sentence2", "prem_id"},
    "wsc": {"text", "target"},
    "csl": {"abst", "keyword"},
    "chid": {"content", "candidates"},
}
_TEST_FIELDS = {
    **{name: {"sentence"} for name in ("iflytek", "tnews")},
    **{name: {"sentence1", "sentence2"} for name in ("afqmc", "cmnli", "ocnli")},
    "cluener": {"text"},
}


def task_of(name: str, data: bytes) -> str | None:
    """Judge by the first record. `data` is unpacked.

    An unlabelled file of bare texts or pairs could be anything, so its name must hold the task's.
    """
    start = data[:100_000].decode("utf-8-sig", "ignore").lstrip()
    for task, pattern in _DOCUMENTS.items():
        if pattern.match(start):
            return task
    try:
        record = json.loads(start.partition("\n")[0])
    except ValueError, RecursionError:
        return None
    if not isinstance(record, dict):
        return None
    fields, label = record.keys() - {"id"}, record.get("label")
    for task, own in _OWN_FIELDS.items():
        if own <= fields and (task != "wsc" or "span1_index" in as_text(record["target"])):
            return task
    if fields == {"text", "label"} and isinstance(label, dict):
        return "cluener" if label.keys() <= set(TASKS["cluener"].labels) else None
    if fields == {"sentence", "keywords"}:
        return "tnews"
    if fields == {"sentence1", "sentence2", "label"} and re.search("[一-龥]", as_text(record)):
        return next((t for t in ("afqmc", "cmnli") if as_text(label) in TASKS[t].labels), None)
    return next((t for t, own in _TEST_FIELDS.items() if fields == own and t in name.lower()), None)
