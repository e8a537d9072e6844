"""Every reader, given its sample in each way that people save files, and files past the limits."""

import csv
import gzip
import io
import json
import zipfile
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest

from scalewright import InputError, Key, read_key, read_predictions, read_responses
from scalewright.evaluation.diversity import read_propensities
from scalewright.formats.items import item_table, read_items
from scalewright.formats.news.articles import read_articles
from scalewright.formats.news.behaviors import read_behaviors
from scalewright.formats.news.rankings import read_ranking
from scalewright.formats.tables import read_table
from scalewright.formats.tags import as_tags
from scalewright.formats.writing import csv_text
from scalewright.language.reading import read_labelled, read_texts
from scalewright.tasks.kinds import KINDS
from tests.support import file


class Word(str):
    """A header or a label, whose letter case does not matter."""


def table(header, *rows):
    return [list(map(Word, header.split())), *map(list, rows)]


def delimited(rows, separator=",", end="\n", start="", name="data.csv", encoding="utf-8"):
    text, point = io.StringIO(), "," if separator == ";" else "."
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(
        [str(c).replace(".", point) if type(c) is float else c for c in row] for row in rows
    )
    return file((start + text.getvalue()).encode(encoding), name)


def workbook(rows, far=""):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active.sheet_state, sheet = "hidden", book.create_sheet()
    for _ in range(2):
        book.worksheets[0].append(["an old", "draft"])
    for row in rows:
        sheet.append(row)
    sheet["XFD1048576"].number_format = "0.0"  # a style alone takes no room
    if far:
        sheet[far] = "x"
    book.active = sheet
    book.save(saved)
    return file(saved.getvalue(), "data.xlsx")


def each_cell(change, of):
    return lambda rows: [[change(c) if isinstance(c, of) else c for c in row] for row in rows]


def titled(rows):
    return [["Spring study, wave 2"], [], *rows]


def gappy(rows):
    return [each for row in rows for each in (["", row[0], "", *row[1:], ""], [], ["", ""])]


shouted, spaced = each_cell(str.upper, Word), each_cell(" {} ".format, str)
WAYS = {
    "byte-order mark and CRLF": partial(delimited, start="\ufeff", end="\r\n"),
    "semicolons": partial(delimited, separator=";"),
    "tabs": partial(delimited, separator="\t", name="data.tsv"),
    "a JSON list": lambda rows: file(
        json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]], indent=1),
        "data.json",
    ),
    "title": lambda rows: delimited(rows, start="Spring study\n"),
    "title with a comma": lambda rows: delimited(rows, start="Spring study, wave 2\n\n"),
    "empty rows and columns": lambda rows: delimited(gappy(rows)),
    "spaces": lambda rows: delimited(spaced(rows)),
    "letter case": lambda rows: delimited(shouted(rows)),
    "TRUE": lambda rows: delimited(each_cell(lambda c: str(c).upper(), bool)(rows)),
    "1.0": lambda rows: delimited(each_cell(float, int)(rows)),
    "all, as text": lambda rows: delimited(
        titled(gappy(spaced(shouted(each_cell(float, int)(rows))))), ";", "\r\n", "\ufeff"
    ),
    "all, as a workbook": lambda rows: workbook(titled(gappy(spaced(shouted(rows))))),
}

YES, NO = Word("yes"), Word("no")
GOLD = {"007": "yes", "NA": "no"}
TEXT = ' 𠮷田 said "no"; Ann, left'  # the space at its start counts in offsets
NEWS = table("article topic", ["007", "golf"], ["NA", "tax, again"])
BEHAVIORS = table("impression user candidates", ["007", "NA", "007-1 NA-0"], ["NA", "u", "NA-1"])


def items(kind, field, labels=()):
    def read(source):
        found = read_items(item_table(source), KINDS[kind], labels=labels)
        found.require_sound()
        return [(row.name, row.content[field], row.gold) for row in found.rows]

    return read


def graded(answers, key):
    return answers.graded(key).to_frame().to_numpy().tolist()


def responses(source):
    return graded(read_responses(source, GOLD), Key.of(GOLD))


def predictions(key):
    scale = SimpleNamespace(key=key, pool=list(key.gold))
    return lambda source: graded(read_predictions(source, scale), key)


def answers_in(form, gold):
    return predictions(Key(dict.fromkeys(GOLD, gold), ["name"], answers=form))


@cache
def log():
    return read_behaviors(delimited(BEHAVIORS), read_articles(delimited(NEWS))[0])


def ranks(source):
    lists = read_ranking(source, log())
    return sorted(zip(lists.rows, lists.ranks, log().articles[lists.articles], strict=True))


def labelled(kind, columns):
    cells = [TEXT.strip()] * len(columns.split())
    sample = table(f"item {columns} gold", ["007", *cells, YES], ["NA", *cells, NO])
    read = items(kind, columns.split()[-1], ["no", "yes"])
    return read, sample, [(item, cells[0], gold) for item, gold in GOLD.items()]


def answered(column, right, wrong, who="data"):
    sample = table(f"item {column}", ["007", right], ["NA", wrong])
    return sample, [[who, "007", 1], [who, "NA", 0]]


RIGHT_THEN_WRONG = [["NA", "007", 1], ["NA", "NA", 0]]
RANKED = [(0, 1, "NA"), (0, 2, "007"), (1, 1, "NA")]
READERS = {  # each with its sample, and what it should give
    "text": labelled("text", "text"),
    "pair": labelled("pair", "premise hypothesis"),
    "sentences": labelled("sentences", "first second"),
    "keywords": labelled("keywords", "abstract keywords"),
    "texts alone": (
        items("text", "text"),
        table("text", ["Cold, thin"], ["NA"]),
        [("1", "Cold, thin", ""), ("2", "NA", "")],
    ),
    "marked": (
        items("marked", "text", ["yes", "no"]),
        table(
            "item text spans gold", ["007", TEXT, "[[1, 3]]", YES], ["NA", " ab", "[[1, 2]]", NO]
        ),
        [("007", TEXT, "yes"), ("NA", " ab", "no")],
    ),
    "choice": (
        items("choice", "options"),
        table("item question a b gold", ["007", "?", "NA", "x", 1], ["NA", "?", "y", "z", 0]),
        [("007", ["NA", "x"], "B"), ("NA", ["y", "z"], "A")],
    ),
    "blanks": (
        items("blanks", "options"),
        table(
            "item text options gold",
            ["007", "___, ___", "cat|dog", Word("dog|cat")],
            ["NA", "___ ___", "['x', 'NA']", Word("a b")],
        ),
        [("007", ["cat", "dog"], "B A"), ("NA", ["x", "NA"], "A B")],
    ),
    "passage": (
        items("passage", "passage"),
        table("item question passage gold", ["007", "?", TEXT, "Ann"], ["NA", "?", "007", "007"]),
        [("007", TEXT, "Ann"), ("NA", "007", "007")],
    ),
    "entities": (
        items("entities", "text", ["name"]),
        table(
            "item text gold",
            ["007", " 田中", Word('[[1, 2, "name"]]')],
            ["NA", "Bo, hi", Word("[(0, 2, 'name')]")],
        ),
        [("007", " 田中", '[[1, 2, "name", "田"]]'), ("NA", "Bo, hi", '[[0, 2, "name", "Bo"]]')],
    ),
    "key": (
        lambda source: {item: gold.lower() for item, gold in read_key(source).gold.items()},
        table("item gold", ["007", YES], ["NA", NO]),
        GOLD,
    ),
    "wide": (responses, [[Word("worker"), "007", "NA"], ["NA", YES, YES]], RIGHT_THEN_WRONG),
    "long": (
        responses,
        table("worker item correct", ["NA", "007", True], ["NA", "NA", False]),
        RIGHT_THEN_WRONG,
    ),
    "labels": (predictions(Key.of(GOLD)), *answered("prediction", YES, YES)),
    "right and wrong": (predictions(Key.of(GOLD)), *answered("correct", True, False)),
    "probabilities": (
        predictions(Key.of(GOLD)),
        table("system item p_yes p_no", ["NA", "007", 0.75, 0.25], ["NA", "NA", 1, 0]),
        RIGHT_THEN_WRONG,
    ),
    "excerpts": (answers_in("excerpt", "Ann"), *answered("prediction", Word("['Ann']"), "A, B")),
    "letters": (answers_in("letters", "B A"), *answered("prediction", Word("b,a"), "AB")),
    "spans": (
        answers_in("entities", '[[0, 2, "name"]]'),
        *answered("prediction", Word('[[0, 2, "name"]]'), "[]"),
    ),
    "tags": (
        lambda source: as_tags(source).reset_index().to_numpy().tolist(),
        table("system family training_size", ["007", "bert", 1000], ["NA", "bert", 2.5e6]),
        [["007", "bert", 1000], ["NA", "bert", 2.5e6]],
    ),
    "news": (lambda source: read_articles(source)[1].cells.tolist(), NEWS, NEWS[1:]),
    "behaviors": (
        lambda source: read_behaviors(source, log().articles).clicks.articles.tolist(),
        BEHAVIORS,
        [0, 1],
    ),
    "scores": (
        ranks,
        table(
            "impression article score", ["007", "007", 0.25], ["007", "NA", 0.5], ["NA", "NA", 1]
        ),
        RANKED,
    ),
    "ranks": (ranks, table("impression ranks", ["007", "[2,1]"], ["NA", "[1]"]), RANKED),
    "propensities": (
        read_propensities,
        table("position propensity", [1, 0.5], [2, 0.25]),
        (1, 0.5),
    ),
    "texts to identify": (
        lambda source: read_texts(source).tolist(),
        table("text", ["Ja, gern"], ["NA"]),
        ["Ja, gern", "NA"],
    ),
    "texts with languages": (
        read_labelled,
        table("text language", ["Ja, gern", "de"], ["NA", "id"]),
        (["Ja, gern", "NA"], ["de", "id"]),
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("reader", READERS)
def test_every_reader_gives_the_clean_result(reader, way):
    read, sample, expected = READERS[reader]
    assert read(WAYS[way](sample)) == expected


@pytest.mark.parametrize("reader", READERS)
def test_every_reader_names_the_cure_for_another_encoding(reader):
    read, sample, expected = READERS[reader]
    assert read(delimited(sample)) == expected
    with pytest.raises(InputError, match=r"not UTF-8.* Save it as UTF-8"):
        read(delimited(sample, encoding="utf-16"))


@pytest.mark.parametrize(
    ("form", "answer", "message"),
    [("letters", "dog|cat", "an option's letter"), ("excerpt", '["a", "b"]', "several answers")],
)
def test_an_answer_in_another_form_is_not_marked_wrong(form, answer, message):
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        answers_in(form, "B A")(delimited(table("item prediction", ["007", answer])))


def test_a_text_that_reads_like_a_heading_stays_a_text():
    rows = table("text gold", ["Cold", ""], ["Question", ""], ["Soup", ""])
    assert item_table(delimited(rows)).cells.tolist() == rows[1:]


def test_a_long_passage_does_not_hide_the_separator():
    rows = table("item text", ["a", "word, " * 30_000 + "end"])
    assert read_table(delimited(rows)).cells.tolist() == rows[1:]


def test_written_cells_are_no_formulas_and_read_back_the_same():
    rng, signs = np.random.default_rng(0), [*"''=+-@＝1a,;\"", "x y", "x\ny"]
    rows = [["".join(rng.choice(signs, rng.integers(1, 4))) for _ in "ab"] for _ in range(500)]
    text = "".join(csv_text(["item", "=gold"], [rows]))
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert all(cell[0] not in "=+-@＝" or cell[1:].isdigit() for cell in cells)
    found = read_table(file(text))
    assert (found.header, found.cells.tolist()) == (["item", "=gold"], rows)


def packed(name, **parts):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for part, content in parts.items():
            archive.writestr(part, content)
    return file(saved.getvalue(), name)


SHARED = {"texts": f"<sst><si>{'x' * 30_000}</si></sst>", "sheet": '<c t="s"><v>0</v></c>' * 9000}
REPEATED = (
    '<table:table table:name="a"><table:table-row table:number-rows-repeated="5000">'
    '<table:table-cell table:number-columns-repeated="16000" office:value="1"/>'
)


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: file(gzip.compress(b"\n" * 10**6) * 11, "a.csv.gz"), "10,000,000 lines"),
        (lambda: file("a,b\n" + "x" * 10_000_001), "10,000,000 characters on one line"),
        (lambda: file("a,b\n1,0\n1," + "x" * 1_000_001), "1,000,000 characters in one cell"),
        (lambda: file('{"a": "%s"}' % ("x" * 1_000_001), "a.jsonl"), "characters in one cell"),
        (lambda: file("a," * 250_001), "250,000 columns"),
        (lambda: file("a," * 20_000 + "\n" * 20_000), "100,000,000 cells"),
        (lambda: file('{"a": %s}' % ("[" * 100 + "]" * 100), "a.jsonl"), "100 levels"),
        (lambda: file('{"a": %s}' % ("[" * 9999 + "]" * 9999), "a.jsonl"), "100 levels"),
        (lambda: workbook(NEWS, far="XFD2000"), "10,000,000 cells. Delete anything far"),
        (lambda: packed("a.ods", content=REPEATED), "10,000,000 cells"),
        (lambda: packed("a.xlsx", **SHARED), "200 MB"),
    ],
)
def test_a_file_past_a_limit_is_refused(make, limit):
    with pytest.raises(InputError, match=limit):
        read_table(make())
