"""Read and write models: TextCat's `.lm` files, and a whole set packed in one `.npz`."""

import io
import os
import re
import zipfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np

from scalewright.errors import InputError
from scalewright.formats.files import decode, read_bytes, require_size, write_whole
from scalewright.language.models import Model, Models
from scalewright.language.trie import BITS, Trie
from scalewright.language.words import LONGEST, Ints

SHIPPED = "shipped"
VERSION = 1

_PHP_ENTRY = re.compile(r"(?:'((?:[^'\\\n]|\\.)*)'|(-?\d+)) *=> *(\d{1,18})")
_PERL_LINE = re.compile(r"^([^0-9() \t\r\n]+)[ \t]*([0-9]{0,18})", re.MULTILINE)


def load_models(*sources: str | os.PathLike[str] | Models) -> Models:
    """Combine folders of `.lm` files, single files, `.npz` packs, `Models` and "shipped".

    A language's model comes from the first source that has one. The default is "shipped".
    """
    sets = [_load(source) for source in sources or [SHIPPED]]
    return sets[0] if len(sets) == 1 else Models.combined(sets)


def save_models(models: Models, path: str | os.PathLike[str], *, php: bool = False) -> None:
    """Write a pack if the path ends in `.npz`, and otherwise a folder of `.lm` files."""
    path = Path(path)
    if path.suffix == ".npz":
        path.parent.mkdir(parents=True, exist_ok=True)
        (draft := path.with_name(f".{path.name}")).write_bytes(_pack(models))
        draft.replace(path)
        return
    for code in models:
        if not re.fullmatch(r"\w[\w -]{0,60}", code):
            raise InputError(f"'{code[:60]}' cannot name a file. Use letters, digits, _ and -.")
    path.mkdir(parents=True, exist_ok=True)
    for code, model in models.items():
        write_whole(path / f"{code}.lm", (_as_php if php else _as_perl)(model))


@cache
def shipped() -> Models:
    return _unpack(Path(__file__).parent / "data" / "models.npz", SHIPPED)


def _load(source: str | os.PathLike[str] | Models) -> Models:
    if isinstance(source, Models):
        return source
    if source == SHIPPED:
        return shipped()
    if (path := Path(source)).suffix == ".npz":
        return _unpack(path)
    if not (paths := sorted(path.glob("*.lm")) if path.is_dir() else [path]):
        raise InputError(f"{path} holds no .lm files.")
    return Models.of({each.stem: _read_lm(each) for each in paths})


def _read_lm(path: Path) -> Model:
    """Either version's file. PHP is only ever read as text."""
    text = decode(path.name, read_bytes(path))
    if text.lstrip().startswith("<?php"):
        counted, ranked = (_php_array(part) for part in re.split(r"(?m)^\$ranks\b|\Z", text)[:2])
        order = sorted(ranked, key=ranked.__getitem__) or counted
        entries = [(ngram, counted.get(ngram, 0)) for ngram in order]
    else:
        entries = [(ngram, int(count or 0)) for ngram, count in _PERL_LINE.findall(text)]
    model: dict[str, int] = {}
    for ngram, count in entries:
        if not 0 < len(ngram) <= LONGEST:
            raise InputError(
                f"{path.name} is not a model: '{ngram[:30]}' is not 1 to {LONGEST} characters."
            )
        model.setdefault(ngram, count)
    if not model:
        raise InputError(f"{path.name} is not a model: it lists no n-grams.")
    return list(model.items())


def _php_array(text: str) -> dict[str, int]:
    entries = _PHP_ENTRY.findall(text)
    return {re.sub(r"\\(['\\])", r"\1", quoted or bare): int(n) for quoted, bare, n in entries}


def _as_perl(model: Model) -> str:
    return "".join(f"{ngram}\t{count}\n" for ngram, count in model)


def _as_php(model: Model) -> str:
    quoted = [ngram.replace("\\", "\\\\").replace("'", "\\'") for ngram, _ in model]
    counts = "".join(f"  '{q}' => {count},\n" for q, (_, count) in zip(quoted, model, strict=True))
    ranks = "".join(f"  '{q}' => {rank},\n" for rank, q in enumerate(quoted, start=1))
    return f"<?php\n$ngrams = array (\n{counts});\n$ranks = array (\n{ranks});\n"


def _pack(models: Models) -> bytes:
    """Equal counts come in runs, and within a run the nodes rise in small steps."""
    prefixes, points = np.divmod(models.trie.keys[1:], 1 << BITS)
    counts = np.concatenate([*models.counts.values()])
    runs = np.flatnonzero(np.diff(counts, prepend=-1))
    steps = np.diff(np.concatenate([*models.nodes.values()]), prepend=0)
    columns = {
        "version": np.array(VERSION),
        "sizes": np.array([len(nodes) for nodes in models.nodes.values()]),
        "prefixes": np.diff(prefixes, prepend=0),
        "points": points,
        "steps_high": steps >> 8,
        "steps_low": steps & 255,
        "counts": counts[runs],
        "runs": np.diff(runs, append=len(counts)),
    }
    narrow = {name: column.astype(_narrowest(column)) for name, column in columns.items()}
    np.savez_compressed(file := io.BytesIO(), allow_pickle=False, codes=list(models), **narrow)
    return file.getvalue()


def _narrowest(values: Ints) -> type[np.integer]:
    low, high = values.min(), values.max()
    kinds = np.uint8, np.uint16, np.int16, np.int32, np.int64
    return next(kind for kind in kinds if np.iinfo(kind).min <= low <= high <= np.iinfo(kind).max)


def _unpack(path: Path, name: str = "") -> Models:
    file = io.BytesIO(read_bytes(path))
    try:
        require_size(path.name, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        file.seek(0)
        pack = np.load(file, allow_pickle=False)
        if (version := int(pack["version"])) != VERSION:
            raise InputError(f"{path.name} is in format version {version}. Upgrade Scalewright.")
        # In place where possible: fresh memory costs more than the arithmetic.
        keys = np.append(np.int64(0), pack["prefixes"])
        keys.cumsum(out=keys)
        keys <<= BITS
        keys[0] = -1
        keys[1:] |= pack["points"]
        nodes = np.left_shift(pack["steps_high"], 8, dtype=np.int32)
        nodes |= pack["steps_low"]
        nodes.cumsum(out=nodes)
        if not 0 < nodes.min() <= nodes.max() < len(keys):
            raise ValueError("an n-gram is missing")
        codes, ends, runs = pack["codes"].tolist(), pack["sizes"].cumsum(), pack["runs"]
        if not len(nodes) == ends[-1] == runs.sum():
            raise ValueError("its parts differ in length")
        parts = (np.split(each, ends[:-1]) for each in (nodes, pack["counts"].repeat(runs)))
        ranked, counts = (dict(zip(codes, each, strict=True)) for each in parts)
        return Models(Trie(keys), ranked, counts, name)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError) as error:
        raise InputError(f"{path.name} is not a pack of language models ({error}).") from error
