"""Time fine-tuning on TNEWS in Scalewright and in a plain transformers loop, on one core.

    python benchmarks/baseline_speed.py

Each takes the same headlines in batches of 16, after a step to warm up. The first plain loop pads
to 128 tokens in float32. The second pads less, in bfloat16.
"""

import time

import torch
from transformers import AutoModelForSequenceClassification

from data import folder
from scalewright.baselines import training
from scalewright.baselines.data import TASKS, read_task
from scalewright.baselines.encoders import new_encoder
from scalewright.baselines.network import Network
from scalewright.baselines.settings import settings_for

SIZE, BATCH = 128, 16


def per_example(step, batches):
    step(batches[0])
    started = time.process_time()
    for batch in batches:
        step(batch)
    return (time.process_time() - started) / (BATCH * len(batches))


def ours(network, examples):
    optimiser = torch.optim.AdamW(network.train().parameters(), 2e-5, fused=True)
    scaler = torch.amp.GradScaler(enabled=False)
    cases = [case for example in examples for case in network.cases(example)]
    steps = training.steps(cases, network.settings, epoch=0)
    return per_example(lambda batches: training.learn(network, batches, optimiser, scaler), steps)


def plain(name, tokenizer, examples, *, padding, half):
    labels = TASKS["tnews"].labels
    model = AutoModelForSequenceClassification.from_pretrained(name, num_labels=len(labels)).train()
    optimiser = torch.optim.AdamW(model.parameters(), 2e-5, fused=True)

    def step(batch):
        texts = [example.content["text"] for example in batch]
        inputs = tokenizer(
            texts, padding=padding, max_length=128, truncation=True, return_tensors="pt"
        )
        gold = torch.tensor([labels.index(example.gold) for example in batch])
        with torch.autocast("cpu", torch.bfloat16, enabled=half):
            loss = model(**inputs, labels=gold).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    return per_example(step, [examples[at : at + BATCH] for at in range(0, len(examples), BATCH)])


if __name__ == "__main__":
    torch.set_num_threads(1)
    examples = read_task("tnews", folder() / "clue/tnews/train.json.gz")[:SIZE]
    settings = settings_for("tnews", batch_size=BATCH)
    network = Network(new_encoder(settings, ()), settings)
    peer = settings.model, network.encoder.tokenizer
    times = {
        "Scalewright": ours(network, examples),
        # Every batch is the same size here, so two are enough.
        "128 tokens, float32": plain(
            *peer, examples[: 2 * BATCH], padding="max_length", half=False
        ),
        "the batch's longest, bfloat16": plain(*peer, examples, padding="longest", half=True),
    }
    for name, seconds in times.items():
        print(f"{name}: {1000 * seconds:.0f} ms of CPU an example")
