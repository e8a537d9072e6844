"""The data and submission files of CLUE, the Chinese benchmark (Xu et al., COLING 2020)."""

from scalewright.formats.clue.examples import read_examples
from scalewright.formats.clue.recognition import task_of
from scalewright.formats.clue.submissions import (
    answers_to,
    read_submission,
    submission_text,
)
from scalewright.formats.clue.tasks import BLANK, TASKS, Example, Task, task_named

__all__ = [
    "BLANK",
    "TASKS",
    "Example",
    "Task",
    "answers_to",
    "read_examples",
    "read_submission",
    "submission_text",
    "task_named",
    "task_of",
]
