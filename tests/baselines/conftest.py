import gzip
import json
import string

import pytest
from typer.testing import CliRunner

from scalewright_site.cli.baseline import app

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A BERT of one narrow layer and random weights. Like Chinese BERT, it knows no capitals."""
    folder = tmp_path_factory.mktemp("encoders") / "tiny"
    letters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[unused1]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation, "；"]
    words += [*letters, *(f"##{c}" for c in letters)]
    common = b"".join(bytes([row, cell]) for row in range(176, 215) for cell in range(161, 255))
    words += common.decode("gb2312")
    vocabulary = {word: number for number, word in enumerate(words)}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(folder)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    shape |= {"initializer_range": 0.2, "hidden_dropout_prob": 0.02}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **shape)
        transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


@pytest.fixture
def baseline():
    """Run `scalewright baseline …` in this process. With --json, return what it printed."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


@pytest.fixture
def sample(nli, tmp_path):
    """Write the first few records of a task's real dev file."""

    def write(task, size=8):
        name = {"c3": "d-dev", "chid": "fewclue_dev"}.get(task, "dev")
        text = gzip.decompress((nli.parent / f"clue/{task}/{name}.json.gz").read_bytes()).decode()
        if task == "c3":
            text = json.dumps(json.loads(text)[:size])
        elif task == "cmrc2018":
            text = json.dumps({"data": json.loads(text)["data"][:1]})
        else:
            text = "\n".join(text.split("\n")[:size])
        (tmp_path / f"{task}.json").write_text(text)
        return tmp_path / f"{task}.json"

    return write
