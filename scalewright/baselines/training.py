"""The one training loop."""

import math
import pickle
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch

from scalewright.baselines.network import Network
from scalewright.baselines.settings import Epoch, Run, Settings
from scalewright.baselines.tokens import Case
from scalewright.errors import InputError
from scalewright.evaluation.clue import metrics
from scalewright.formats.clue import Example

BEST, CHECKPOINT = "best.pt", "checkpoint.pt"
SECONDS_BETWEEN_CHECKPOINTS = 600
SECONDS_BETWEEN_REPORTS = 10
HEAD_SPEED = 10  # the head starts from nothing, so it learns faster than the encoder
WARM_UP = 0.1
BATCHES_SORTED_TOGETHER = 50


class Progress:
    """Says how far a stage is, every few seconds."""

    def __init__(self, say: Callable[[str], None], stage: str, done: int = 0) -> None:
        self.say, self.stage, self.first = say, stage, done
        self.started = self.said = time.monotonic()

    def __call__(self, done: int, total: int, more: str = "") -> None:
        if (now := time.monotonic()) - self.said >= SECONDS_BETWEEN_REPORTS:
            minutes = (now - self.started) / (done - self.first) * (total - done) / 60
            self.say(f"{self.stage}: {done:,} of {total:,}{more}, {minutes:.1f} min to go")
            self.said = now


def fit(
    network: Network,
    cases: Sequence[Case],
    dev: Sequence[Example],
    run: Run,
    folder: Path,
    say: Callable[[str], None],
) -> None:
    """Train from the folder's checkpoint, if it has one, and keep the best epoch on `dev`.

    Each step's batches, dropout and rate follow from the seed and the step's number, so a
    resumed run ends exactly as an unbroken one does.
    """
    settings = run.settings
    per_epoch = math.ceil(len(cases) / (settings.batch_size * settings.accumulate))
    total = per_epoch * settings.epochs
    groups = [
        {"params": list(network.encoder.parameters()), "speed": 1},
        {"params": list(network.head.parameters()), "speed": HEAD_SPEED},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    scaler = torch.amp.GradScaler(enabled=network.half_type == torch.float16)
    parts: dict[str, Any] = {"network": network, "optimiser": optimiser, "scaler": scaler}
    losses: list[float] = []  # of every step so far
    if (folder / CHECKPOINT).exists():
        saved = load(folder / CHECKPOINT)
        for name, part in parts.items():
            part.load_state_dict(saved.pop(name))
        losses = saved["losses"]
        say(f"Resuming after step {len(losses):,} of {total:,}")

    def save_checkpoint() -> float:
        states = {name: part.state_dict() for name, part in parts.items()}
        _save(states | {"losses": losses}, folder / CHECKPOINT)
        return time.monotonic()

    saved_at = time.monotonic()
    for epoch in range(len(run.epochs), settings.epochs):
        stage, before = f"Epoch {epoch + 1} of {settings.epochs}", epoch * per_epoch
        report = Progress(say, stage, len(losses) - before)
        network.train()
        for batches in steps(cases, settings, epoch)[len(losses) - before :]:
            step = len(losses)
            torch.manual_seed(settings.seed * 1_000_003 + step)
            for group in optimiser.param_groups:
                group["lr"] = settings.learning_rate * group["speed"] * _schedule(step, total)
            losses.append(learn(network, batches, optimiser, scaler))
            report(len(losses) - before, per_epoch, f" steps, loss {fmean(losses[-20:]):.3f}")
            if time.monotonic() - saved_at > SECONDS_BETWEEN_CHECKPOINTS:
                saved_at = save_checkpoint()
        saved_at = save_checkpoint()

        found = network.predict(dev, Progress(say, f"{stage}, on dev"))
        scores = metrics(settings.task, dev, [each.answer for each in found])
        run.epochs.append(Epoch(number=epoch + 1, loss=fmean(losses[before:]), dev=scores))
        if run.best is run.epochs[-1]:
            _save(network.state_dict(), folder / BEST)
        run.save(folder)
        say(f"{stage}: " + ", ".join(f"dev {name} {x:.2f}" for name, x in scores.items()))


def steps(cases: Sequence[Case], settings: Settings, epoch: int) -> list[list[list[Case]]]:
    """An epoch's batches, grouped by step. Cases of like length share a batch, to pad little."""
    rng, size = np.random.default_rng([settings.seed, epoch]), settings.batch_size
    shuffled, batches = [cases[at] for at in rng.permutation(len(cases)).tolist()], []
    for pool in _cut(shuffled, size * BATCHES_SORTED_TOGETHER):
        batches += _cut(sorted(pool, key=lambda case: case.rows.shape[1]), size)
    return _cut([batches[at] for at in rng.permutation(len(batches))], settings.accumulate)


def _cut(things: list[Any], size: int) -> list[list[Any]]:
    return [things[start : start + size] for start in range(0, len(things), size)]


def _schedule(step: int, total: int) -> float:
    """The share of the full rate: a straight line up, and another down to zero."""
    rising = math.ceil(WARM_UP * total)
    return min((step + 1) / rising, (total - step) / (total - rising + 1))


def learn(network: Network, batches: list[list[Case]], optimiser: Any, scaler: Any) -> float:
    """Take one step down the mean loss of these batches' cases, and return that loss."""
    mean = 0.0
    for batch in batches:
        loss = network.head.loss(network(batch), batch) * len(batch) / sum(map(len, batches))
        scaler.scale(loss).backward()
        mean += loss.item()
    if not math.isfinite(mean):
        raise InputError("The loss is no longer a number. Train with a lower learning rate.")
    scaler.unscale_(optimiser)
    torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
    scaler.step(optimiser)
    scaler.update()
    optimiser.zero_grad()
    return mean


def _save(state: dict[str, Any], path: Path) -> None:
    draft = path.with_suffix(".part")
    with draft.open("wb") as file:
        torch.save(state, file)
    draft.replace(path)


def load(path: Path) -> Any:
    """Only tensors and plain values are read, so a file from elsewhere can run no code."""
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise InputError(f"{path} is damaged, or holds more than weights.") from error
