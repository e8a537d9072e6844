"""Write a baseline's answers, and evaluate anyone's."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any

from pydantic import TypeAdapter

from scalewright.baselines.data import read_task, task_named
from scalewright.baselines.settings import Run
from scalewright.errors import InputError, some_of
from scalewright.evaluation.clue import metrics
from scalewright.formats import clue
from scalewright.formats.clue import Example, Task
from scalewright.formats.clue.records import faults_at, label_in
from scalewright.formats.clue.submissions import submission_keys
from scalewright.formats.clue_studies import item_id
from scalewright.formats.files import decode, read_bytes
from scalewright.formats.tables import read_table

_ENTITIES = TypeAdapter(list[tuple[int, int, str]])


@dataclass(frozen=True)
class Prediction:
    answer: Any  # as in a submission
    probabilities: dict[str, float] = field(default_factory=dict)
    confidence: float | None = None


def submission_text(task: str, examples: Sequence[Example], found: Sequence[Prediction]) -> str:
    return clue.submission_text(_laid_out_as(task), examples, [each.answer for each in found])


def _laid_out_as(task: str) -> str:
    return "cmnli" if task == "snli" else task


def predictions_text(run: Run, examples: Sequence[Example], found: Sequence[Prediction]) -> str:
    """JSON Lines for `scalewright score`. Options and idioms are letters, as in a study."""
    about = {"system": run.system, "family": run.family, "training_size": run.training_size}
    lines = []
    for example, each in zip(examples, found, strict=True):
        answer = each.answer
        if run.settings.task == "c3":
            answer = LETTERS[int(answer)]
        elif run.settings.task == "chid":
            answer = " ".join(LETTERS[index] for index in answer)
        row = {"item": _item(example), **about, "prediction": answer}
        row |= {f"p_{label}": round(chance, 6) for label, chance in each.probabilities.items()}
        row |= {} if each.confidence is None else {"confidence": round(each.confidence, 6)}
        lines.append(json.dumps(row, ensure_ascii=False) + "\n")
    return "".join(lines)


def _item(example: Example) -> str:
    return item_id(example) if "blanks" in example.content else example.id


def evaluate(task: str, gold: Path, predictions: Path) -> dict[str, float]:
    """The official metrics of a submission or of predictions, and how many questions there are.

    CHID's file of answers can stand as the `gold`.
    """
    about = task_named(task)
    if (task := about.name) == "chid" and _starts(gold, r'[{\s"]*#idiom'):
        examples = [
            Example(gold.name, blank, {"blanks": [blank]}, [index])
            for blank, index in clue.read_submission(task, gold).items()
        ]
    else:
        examples = read_task(task, gold)
    if _starts(predictions, r'\s*\{[^\n]*"prediction"\s*:'):
        submission = _as_submission(about, examples, predictions)
    else:
        submission = clue.read_submission(_laid_out_as(task), predictions)
    given = clue.answers_to(examples, submission)
    scored = [a for example, a in zip(examples, given, strict=True) if example.gold is not None]
    if task == "chid":
        scored = [index for line in scored for index in line]
    counts = {"questions": len(scored), "unanswered": scored.count(None)}
    return metrics(task, examples, given) | counts


def _starts(path: Path, pattern: str) -> bool:
    return bool(re.match(pattern, decode(path.name, read_bytes(path))))


def _as_submission(task: Task, examples: Sequence[Example], path: Path) -> dict[str, Any]:
    table, keys = (
        read_table(path),
        {_item(example): submission_keys(example) for example in examples},
    )
    items, texts = (table.cells[:, table.require(name)] for name in ("item", "prediction"))
    if len(set(items)) < len(items):
        raise InputError(
            f"{path.name} repeats items. For a series, evaluate one size's submission."
        )
    found: dict[str, Any] = {}
    for place, item, text in zip(table.places(), items, texts, strict=True):
        with faults_at(place):
            answers = _answers_in(task, text)
            if len(answers) != len(mine := keys.get(item, [item] * len(answers))):
                raise InputError(f"{some_of([text])} is not {len(mine)} answers")
            found.update(zip(mine, answers, strict=True))
    return found


def _answers_in(task: Task, text: str) -> list[Any]:
    if task.head == "choice":
        if not re.fullmatch("[A-Z]( [A-Z])*", text):
            raise InputError(f"the prediction {some_of([text])} is not in capital letters")
        indexes = map(LETTERS.index, text.split())
        return list(indexes if task.name == "chid" else map(str, indexes))
    if task.name == "cluener":
        return [_ENTITIES.validate_json(text)]
    return [text if task.name == "cmrc2018" else label_in(task, text)]
