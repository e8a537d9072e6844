"""The demo's comparison of news recommenders, on articles that three studies have labelled."""

import numpy as np
import pandas as pd
from django.core.files.base import ContentFile
from django.db import transaction

from annotations.actions import responses, studies
from annotations.actions.items import Reading, upload_items
from annotations.models import Participant, User
from scales.actions.diversity import start_comparison
from scales.models import Comparison
from scalewright.evaluation.diversity import Settings
from scalewright_site.demo import news


@transaction.atomic
def create_comparison(actor: User) -> Comparison:
    rng, labelled = np.random.default_rng(2022), {}
    articles = news.simulated_articles(rng)
    items = articles[["title"]].rename(columns={"title": "text"}).rename_axis("item")
    for feature, (question, labels, _) in news.STUDIES.items():
        title = f"Synthetic headlines: {feature} (simulated crowd)"
        study = studies.create_study(title=title, kind="text", instructions=question, actor=actor)
        upload_items(study, _csv(items, "headlines"), Reading(labels=list(labels)), actor=actor)
        studies.open_study(study, actor=actor)
        votes = news.simulated_votes(articles[feature], list(labels), rng)
        responses.add_responses(
            study, votes, Participant.Source.SIMULATED, "a simulation", actor=actor
        )
        labelled[feature] = study
    behaviors, rankings = news.simulated_readers(articles, rng)
    return start_comparison(
        title="Three recommenders on a synthetic news site",
        news=_csv(articles.drop(columns=list(news.STUDIES)), "synthetic-news"),
        behaviors=_csv(behaviors, "synthetic-behaviors"),
        predictions=[_csv(ranks, name) for name, ranks in rankings.items()],
        studies=labelled,
        meanings={feature: meaning for feature, (_, _, meaning) in news.STUDIES.items()},
        profile="deliberative",
        settings=Settings(),
        actor=actor,
    )


def _csv(table: pd.DataFrame, name: str) -> ContentFile[bytes]:
    return ContentFile(table.to_csv().encode(), f"{name}.csv")
