"""Kinds of item. A new kind is a `Kind`, or a subclass in a module of its own, listed here."""

from scalewright.tasks.kinds.base import Content, Field, Kind
from scalewright.tasks.kinds.blanks import BLANKS
from scalewright.tasks.kinds.choice import CHOICE
from scalewright.tasks.kinds.spans import MARKED, NAMED, PASSAGE

__all__ = ["KINDS", "Content", "Field", "Kind"]

PAIR = Kind(
    "pair",
    "Pair of texts",
    (
        Field("premise", ("sentence1", "text1", "text_a")),
        Field("hypothesis", ("sentence2", "text2", "text_b")),
    ),
)
TEXT = Kind("text", "Single text", (Field("text", ("sentence", "question")),))
SENTENCES = Kind(
    "sentences",
    "Two sentences to compare",
    (Field("first", ("sentence1", "question1")), Field("second", ("sentence2", "question2"))),
)
KEYWORDS = Kind(
    "keywords",
    "Abstract and keywords",
    (Field("abstract", ("abst", "text")), Field("keywords", ("keyword",))),
)

KINDS = {
    kind.name: kind
    for kind in (PAIR, TEXT, SENTENCES, KEYWORDS, MARKED, CHOICE, BLANKS, PASSAGE, NAMED)
}
