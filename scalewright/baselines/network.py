"""An encoder with a task's head on it, on the best device there is."""

from collections.abc import Callable, Sequence
from itertools import batched, islice
from typing import Any

import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from scalewright.baselines.answers import Prediction
from scalewright.baselines.encoders import Encoder
from scalewright.baselines.recipes import RECIPES
from scalewright.baselines.settings import Settings
from scalewright.baselines.tokens import Case, padded
from scalewright.formats.clue import Example

# Not cuDNN's, which makes a new plan for each shape of batch, and ours come in many.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Network(nn.Module):
    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        super().__init__()
        self.encoder, self.settings, self.recipe = encoder, settings, RECIPES[settings.task]
        self.head = self.recipe.head(encoder.width)
        self.device = torch.accelerator.current_accelerator(True) or torch.device("cpu")
        self.half_type = _half_type(self.device) if settings.mixed_precision else None
        self.to(self.device)

    def cases(self, example: Example) -> list[Case]:
        return self.recipe.cases(self.encoder.tokens, example)

    def forward(self, cases: Sequence[Case]) -> Any:
        ids = torch.from_numpy(padded(row for case in cases for row in case.rows))
        precision = torch.autocast(self.device.type, self.half_type, enabled=bool(self.half_type))
        with precision, sdpa_kernel(_ATTENTION):
            states = self.encoder(ids.to(self.device, torch.long))
        return self.head(states.float(), cases)

    @torch.no_grad()
    def predict(
        self, examples: Sequence[Example], report: Callable[[int, int], None]
    ) -> list[Prediction]:
        self.eval()
        by_example = [self.cases(example) for example in examples]
        cases = [*mine for mine in by_example]
        order = sorted(range(len(cases)), key=lambda at: -cases[at].rows.shape[1])
        read: dict[int, Any] = {}
        for chosen in batched(order, self.settings.batch_size, strict=False):
            batch = [cases[at] for at in chosen]
            read.update(zip(chosen, self.head.read(self(batch), batch), strict=True))
            report(len(read), len(cases))
        in_order = map(read.get, range(len(cases)))
        return [
            self.recipe.answer(example, list(islice(in_order, len(mine))))
            for example, mine in zip(examples, by_example, strict=True)
        ]


def _half_type(device: torch.device) -> torch.dtype | None:
    """The 16-bit type that the hardware has instructions for. An emulated one is slower."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if is_native else torch.float16
    if device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16"):
        return torch.bfloat16
    return None
