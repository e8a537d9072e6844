"""Kinds of item: what an annotator reads before choosing a label."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    name: str
    aliases: tuple[str, ...]  # other headers under which files hold it


@dataclass(frozen=True)
class Kind:
    name: str
    title: str
    fields: tuple[Field, ...]


PAIR = Kind(
    "pair",
    "Pair of texts",
    (
        Field("premise", ("sentence1", "text1", "text_a")),
        Field("hypothesis", ("sentence2", "text2", "text_b")),
    ),
)
TEXT = Kind("text", "Single text", (Field("text", ("sentence", "question")),))

KINDS = {kind.name: kind for kind in (PAIR, TEXT)}
