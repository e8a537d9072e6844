import gzip

import pandas as pd
import pytest


@pytest.fixture(scope="session")
def tatoeba(nli):
    """The first 100 texts of each language, on which nothing was fitted, by kind of text."""

    def read(name):
        text = gzip.decompress((nli.parent / f"language/dev/{name}.tsv.gz").read_bytes()).decode()
        rows = pd.DataFrame([line.split("\t") for line in text.split("\n") if line])
        return rows.set_axis(["language", "text"], axis=1).groupby("language").head(100)

    return {name: read(name) for name in ("sentences", "word-pairs", "single-words")}
