"""Encoders turn rows of ids into states of shape (rows, tokens, width).

Each comes with its tokens, and saves what it needs, but for its weights, to be made again.
"""

import json
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scalewright.baselines.settings import FROM_SCRATCH, Settings
from scalewright.baselines.tokens import PAD, Pieces, Tokens, Words
from scalewright.errors import InputError
from scalewright.formats.files import write_whole


class Encoder(nn.Module):
    tokens: Tokens
    width: int

    def save(self, folder: Path) -> None:
        raise NotImplementedError


class Pretrained(Encoder):
    """Any Hugging Face encoder. It is given no segment ids, so they are all zero."""

    def __init__(self, name: str, length: int, *, weights: bool) -> None:
        super().__init__()
        # It would list the pretraining head as unexpected.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            load_tokenizer = partial(
                transformers.AutoTokenizer.from_pretrained, trust_remote_code=False
            )
            tokenizer = load_tokenizer(name)
            # Chinese BERT's vocabulary has no capitals, yet its tokenizer keeps them.
            if tokenizer.tokenize("A") == [tokenizer.unk_token]:
                tokenizer = load_tokenizer(name, do_lower_case=True)
            make = (
                transformers.AutoModel.from_pretrained
                if weights
                else transformers.AutoModel.from_config
            )
            self.model = make(
                name if weights else config, dtype=torch.float32, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot load the encoder '{name}': {error}") from error
        marks = (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id)
        if None in marks or not tokenizer.is_fast or config.is_encoder_decoder:
            raise InputError(f"'{name}' is not an encoder with [CLS], [SEP] and [MASK] tokens.")
        most = getattr(config, "max_position_embeddings", length)
        # RoBERTa and its kin count positions from after the padding's id.
        if padding := getattr(getattr(self.model, "embeddings", None), "padding_idx", None):
            most -= padding + 1
        self.tokenizer, self.width = tokenizer, config.hidden_size
        self.tokens = Pieces(tokenizer, min(length, most, tokenizer.model_max_length))

    def forward(self, ids: Tensor) -> Any:
        filled = ids.masked_fill(ids == PAD, self.tokenizer.pad_token_id or 0)
        return self.model(input_ids=filled, attention_mask=(ids != PAD).long())[0]

    def save(self, folder: Path) -> None:
        self.model.config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


class FromScratch(Encoder):
    """Reads [CLS] premise [SEP] hypothesis [SEP], and gives one state for the pair."""

    tokens: Words

    def sentences(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Masks of the premise and of the hypothesis, each with its [SEP]."""
        is_sep = ids == Words.sep
        which = is_sep.cumsum(1) - is_sep.long()
        return (which == 0) & (ids != Words.cls), which == 1

    def save(self, folder: Path) -> None:
        write_whole(folder / "words.json", json.dumps(self.tokens.words))


class Lstm(FromScratch):
    """An LSTM of 100 units for each sentence, and three tanh layers over their last states.

    References
    ----------
    Bowman, Angeli, Potts and Manning (2015). A large annotated corpus for learning natural
    language inference. EMNLP.
    """

    width = 200

    def __init__(self, tokens: Words) -> None:
        super().__init__()
        self.tokens = tokens
        self.embedding = nn.Embedding(len(tokens), 100)
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.dropout = nn.Dropout(0.2)
        self.readers = nn.ModuleList(nn.LSTM(100, 100, batch_first=True) for _ in range(2))
        self.layers = nn.Sequential(
            *(m for _ in range(3) for m in (nn.Linear(200, 200), nn.Tanh()))
        )

    def forward(self, ids: Tensor) -> Any:
        last = []
        for reader, mask in zip(self.readers, self.sentences(ids), strict=True):
            sizes = mask.sum(1)
            words = pad_sequence(list(torch.split(ids[mask], sizes.tolist())), True)
            states, _ = reader(self.dropout(self.embedding(words)))
            last.append(states[range(len(ids)), sizes - 1])
        return self.layers(self.dropout(torch.cat(last, 1)))[:, None]


class BagOfWords(FromScratch):
    """Which words each sentence has. The head on top of this is a logistic regression."""

    def __init__(self, tokens: Words) -> None:
        super().__init__()
        self.tokens, self.width = tokens, 2 * len(tokens)

    def forward(self, ids: Tensor) -> Tensor:
        bags = torch.zeros(len(ids), 2, len(self.tokens), device=ids.device)
        for side, mask in enumerate(self.sentences(ids)):
            bags[mask.nonzero()[:, 0], side, ids[mask]] = 1
        return bags.flatten(1)[:, None]


_FROM_SCRATCH = dict(zip(FROM_SCRATCH, (Lstm, BagOfWords), strict=True))


def new_encoder(settings: Settings, texts: Iterable[str]) -> Encoder:
    if settings.model in FROM_SCRATCH:
        return _FROM_SCRATCH[settings.model](Words.learnt(texts, settings.max_length))
    return Pretrained(settings.model, settings.max_length, weights=True)


def saved_encoder(settings: Settings, folder: Path) -> Encoder:
    if settings.model in FROM_SCRATCH:
        words = json.loads((folder / "words.json").read_bytes())
        return _FROM_SCRATCH[settings.model](Words(words, settings.max_length))
    return Pretrained(str(folder), settings.max_length, weights=False)
