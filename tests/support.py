"""Data and independent calculations that several test modules use."""

import io
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import numpy as np
import pandas as pd
from django.db import connection
from scipy.special import expit, logsumexp

from annotations.actions import annotating, channels, entering, studies
from annotations.actions.items import Reading, upload_items
from annotations.actions.recruiting import recruiter_of
from annotations.models import Study
from annotations.models.items import current_key
from scales.actions import publishing
from scales.models import Build
from scales.releases import Terms
from scales.tasks import run_build

LABELS = ["contradiction", "entailment", "neutral"]
# The paper's authors dropped these two on reading them, and so does the reference.
DISCARDED = ["5794490455.jpg#0r1c", "4814925710.jpg#0r1c"]


def crowd(n, n_items, seed=0, floor=0.0):
    """Simulated answers of 1 and 0, and the true a and b behind them."""
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(1.1, 2.2, n_items), rng.uniform(-1.5, 1.2, n_items)
    chance = floor + (1 - floor) * expit(a * (rng.normal(size=(n, 1)) - b))
    return (rng.random(chance.shape) < chance).astype(float), a, b


def labelled_crowd(n=600, per_label=12, seed=0):
    """Simulated raw labels, with a separate ability for each gold label, and their key."""
    rng, columns, key = np.random.default_rng(seed), {}, {}
    blocks = [crowd(n, per_label, seed + at)[0] for at in range(len(LABELS))]
    for number in range(per_label):
        for gold, block in zip(LABELS, blocks, strict=True):
            item = f"q{len(key)}"
            mistakes = rng.choice([label for label in LABELS if label != gold], n)
            columns[item], key[item] = np.where(block[:, number], gold, mistakes), gold
    return pd.DataFrame(columns, index=pd.Index([f"p{i}" for i in range(n)], name="id")), key


def leaderboard(n, n_items):
    """Simulated models. The first four items are constant, mis-keyed twice over, and flat."""
    answers = crowd(n, n_items)[0]
    answers[:, 0], answers[:, 1:3] = 1, 1 - answers[:, 1:3]
    answers[np.argsort(answers.sum(axis=1), kind="stable"), 3] = np.arange(n) % 2
    return pd.DataFrame(answers.astype(int)).add_prefix("q").add_prefix("m", axis=0)


def with_gaps(answers, share, seed=0):
    return np.where(np.random.default_rng(seed).random(answers.shape) < share, np.nan, answers)


def only(build):
    (subset,) = build.subsets.values()
    return subset


def items_csv(key):
    rows = [
        f"{item},Premise {n}.,Hypothesis {n}.,{gold}" for n, (item, gold) in enumerate(key.items())
    ]
    return "\n".join(["item,premise,hypothesis,gold", *rows])


def brute_force(answers, a, b, c):
    """The log-likelihood, and each posterior's mean and sd, by plain sums on a very fine grid."""
    theta = np.linspace(-10, 10, 4001)
    logit = np.asarray(a) * (theta[:, None] - np.asarray(b))
    c = np.asarray(c)
    right, wrong = c + (1 - c) * expit(logit), (1 - c) * expit(-logit)
    joint = (answers == 1) @ np.log(right).T + (answers == 0) @ np.log(wrong).T
    joint += -(theta**2) / 2 - logsumexp(-(theta**2) / 2)
    marginal = logsumexp(joint, axis=1)
    posterior = np.exp(joint - marginal[:, None])
    mean = posterior @ theta
    return marginal.sum(), mean, np.sqrt(posterior @ theta**2 - mean**2)


def file(content, name="data.csv"):
    upload = io.BytesIO(content.encode() if isinstance(content, str) else content)
    upload.name = name
    return upload


def at_once(action, times=6):
    """Run an action in several threads that start together, and return their results."""
    start = Barrier(times)

    def run(_):
        start.wait()
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(times) as pool:
        return list(pool.map(run, range(times)))


def small_study(actor, tests=6, checks=2, screening=0, practice=0, sets=1, opened=True, **settings):
    """A study of single texts, whose gold labels alternate between yes and no."""
    study = studies.create_study(**{"title": "Small", "kind": "text"} | settings, actor=actor)
    sizes = {"test": tests, "check": checks, "screening": screening, "practice": practice}
    rows = [
        f"{role}{n},Text {role[0]}{n}.,{('yes', 'no')[n % 2]},{role},"
        f"{f's{n % sets}' * (sets > 1 and role == 'test')},Because *{n}*."
        for role, size in sizes.items()
        for n in range(size)
    ]
    table = "\n".join(["item,text,gold,role,set,feedback", *rows])
    upload_items(study, file(table), Reading(labels=["yes", "no"]), actor=actor)
    if opened:
        studies.open_study(study, actor=actor)
    return Study.objects.get(pk=study.pk)


def work(person, wrong=(), most=None, label=None, **signs):
    """Answer as someone who knows every gold label, except those of the items named in `wrong`."""
    if isinstance(person, Study):
        person = entering.join(person)
    key, names = current_key(person.study), dict(person.study.items.values_list("pk", "name"))
    while (seat := annotating.find_seat(person.token)).can_answer and seat.position != most:
        name = names[seat.order[seat.position]]
        chosen = label or key.labels[key.labels.index(key.gold[name]) - (name in wrong)]
        assert annotating.answer(seat, seat.position, chosen, **signs)
    person.refresh_from_db()
    return person


def on_the_board(study, **settings):
    settings = {"reward": "1.10", "budget": "100"} | settings
    board = channels.create_channel(study, "board", settings, actor=study.owner)
    channels.move_channel(board, "start", actor=study.owner)
    return study.channels.get(pk=board.pk).specific


def accept(board, worker):
    return channels.enter(board, recruiter_of(board).recognise({}, worker))


def import_items(client, study, upload, **changes):
    """Go through the upload's two pages, accepting the guessed columns unless told otherwise."""
    page = client.post(f"{study.get_absolute_url()}items/upload/", {"file": upload}, follow=True)
    if not page.redirect_chain:
        return page
    sent = page.context["form"].data | {"import": ""} | changes
    return client.post(page.redirect_chain[-1][0], sent, follow=True)


def carried_out(build):
    """Do the worker's part in this process."""
    run_build(build.job_id)
    return Build.objects.get(pk=build.pk)


def publish(build, actor, **terms):
    terms = Terms(**{"licence": "CC BY 4.0", "hidden": False} | terms)
    return publishing.publish(build, terms, actor=actor)


def predictions(scale, wrong=0, sure=0.8):
    """Probabilities from a system that gets the `wrong` hardest items wrong, and the rest right."""
    labels, hardest = scale.key.labels, scale.items["b"].nlargest(wrong).index
    chosen = [labels.index(scale.key.gold[item]) - (item in hardest) for item in scale.asked]
    chances = np.where(np.eye(len(labels))[chosen], sure, (1 - sure) / (len(labels) - 1))
    return pd.DataFrame(chances, pd.Index(scale.asked, name="item"), labels)
