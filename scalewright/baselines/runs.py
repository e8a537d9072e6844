"""Train a baseline into a folder, and answer a file's questions with it."""

import hashlib
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from scalewright.baselines.answers import predictions_text, submission_text
from scalewright.baselines.data import read_task, task_named
from scalewright.baselines.encoders import new_encoder, saved_encoder
from scalewright.baselines.network import Network
from scalewright.baselines.scale_items import scale_items
from scalewright.baselines.settings import Run, Settings
from scalewright.baselines.training import BEST, CHECKPOINT, Progress, fit, load
from scalewright.errors import InputError, count
from scalewright.formats.clue import Example
from scalewright.formats.files import write_whole

MOST_HELD_OUT = 2_000
Say = Callable[[str], None]


def train(
    settings: Settings,
    examples: Sequence[Example],
    dev: Sequence[Example] | None,
    folder: Path,
    sizes: Sequence[int | None] = (),
    say: Say = lambda message: None,
) -> list[Run]:
    """Train on the labelled examples, or on a sample of each size, where None means all.

    Each sample holds the smaller ones. Without `dev`, some examples are held out for it.
    """
    examples = _labelled(examples, "training")
    if dev is None:
        examples, dev = _hold_out(examples)
    _labelled(dev, "dev")
    if not sizes:
        return [_train(settings, examples, dev, folder, say)]
    wanted = sorted({size or len(examples) for size in sizes})
    if wanted[-1] > len(examples):
        raise InputError(f"There are only {count(len(examples), 'example')} to train on.")
    order, runs = np.random.default_rng(settings.seed).permutation(len(examples)), []
    for size in wanted:
        say(f"Training on {count(size, 'example')}")
        sample = [examples[at] for at in order[:size]]
        runs.append(_train(settings, sample, dev, folder / f"size-{size}", say))
    return runs


def _labelled(examples: Sequence[Example], which: str) -> list[Example]:
    if not (found := [example for example in examples if example.gold is not None]):
        hint = " For CHID's train.json, they go in train_answer.json."
        is_chid = any("blanks" in example.content for example in examples)
        raise InputError(f"The {which} examples have no gold answers.{hint * is_chid}")
    return found


def _hold_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """About a tenth. Examples that share their first text, such as a premise, stay together."""
    share = min(0.1, MOST_HELD_OUT / len(examples))
    kept: list[Example] = []
    held: list[Example] = []
    for example in examples:
        first = str(next(iter(example.content.values())))
        (held if zlib.crc32(first.encode()) < share * 2**32 else kept).append(example)
    if not (kept and held):
        raise InputError("There are too few examples to hold some out. Give a dev file.")
    return kept, held


def _train(
    settings: Settings, examples: Sequence[Example], dev: Sequence[Example], folder: Path, say: Say
) -> Run:
    digest = hashlib.sha256()
    for example in (*examples, *dev):
        digest.update(ascii((example.content, example.gold, example.span)).encode())
    run = _resumed(
        Run(settings=settings, data=digest.hexdigest(), training_size=len(examples)), folder
    )
    if len(run.epochs) < settings.epochs:
        with torch.random.fork_rng():  # the caller's random numbers are left as they were
            torch.manual_seed(settings.seed)
            texts = (text for example in examples for text in example.content.values())
            network = Network(new_encoder(settings, texts), settings)
            cases = [c for e in examples for c in network.cases(e) if c.target is not None]
            if not cases:
                raise InputError("No training example has an answer that is in its passage.")
            (folder / "encoder").mkdir(parents=True, exist_ok=True)
            network.encoder.save(folder / "encoder")
            run.save(folder)
            precision = str(network.half_type or torch.float32).removeprefix("torch.")
            say(f"Training {run.system} on {network.device.type}, in {precision}")
            fit(network, cases, dev, run, folder, say)
    (folder / CHECKPOINT).unlink(missing_ok=True)
    return run


def _resumed(new: Run, folder: Path) -> Run:
    if not any((folder / name).exists() for name in (BEST, CHECKPOINT)):
        return new
    old = Run.load(folder)
    changed = [name for name, value in new.settings if getattr(old.settings, name) != value]
    if changed := changed + ["data"] * (old.data != new.data):
        raise InputError(
            f"{folder} holds a run that differs in {', '.join(changed)}. Choose another folder."
        )
    if not (folder / CHECKPOINT).exists() and len(old.epochs) < old.settings.epochs:
        raise InputError(f"{folder} has lost its {CHECKPOINT}. Choose another folder.")
    return old


def predict(folder: Path, source: Path, out: Path, say: Say = lambda message: None) -> list[Path]:
    """Answer with a run's best epoch, or with each run of a series. Returns the files written."""
    places = sorted(best.parent for at in (BEST, f"size-*/{BEST}") for best in folder.glob(at))
    runs = sorted(((Run.load(at), at) for at in places), key=lambda each: each[0].training_size)
    if not runs:
        raise InputError(f"{folder} holds no run that has finished an epoch.")
    if len({(run.settings.task, run.family) for run, _ in runs}) > 1:
        raise InputError(f"{folder} holds runs of several tasks or models. Name one's folder.")
    task = task_named(runs[0][0].settings.task)
    items = scale_items(task.name, source)
    examples = items or read_task(task.name, source, gold=False)
    texts = {out / "predictions.jsonl": ""}
    for run, at in runs:
        if len(run.epochs) < run.settings.epochs:
            say(f"{run.system} has had only {len(run.epochs)} of {run.settings.epochs} epochs")
        network = Network(saved_encoder(run.settings, at / "encoder"), run.settings)
        network.load_state_dict(load(at / BEST))
        found = network.predict(examples, Progress(say, run.system))
        texts[out / "predictions.jsonl"] += predictions_text(run, examples, found)
        if not items:
            submission = out / at.relative_to(folder) / f"{task.submission}_predict.json"
            texts[submission] = submission_text(task.name, examples, found)
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, text)
    return list(texts)
