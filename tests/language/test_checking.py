import pytest

from scalewright import InputError
from scalewright.language import check_language

ENGLISH = "I usually walk to work, because the bus is slow and I like the fresh air."
GERMAN = "Ich gehe meistens zu Fuß zur Arbeit, weil der Bus so langsam ist."
SERBIAN = "Obično idem peške na posao, jer je autobus spor i volim svež vazduh."


@pytest.mark.parametrize(
    ("text", "expected", "verdict"),
    [
        (ENGLISH, "English", "match"),
        (GERMAN, "en-GB", "mismatch"),
        (GERMAN.upper(), "en", "mismatch"),
        (SERBIAN, "sr", "match"),
        ("我每天走路去上班，因为公交车太慢了。", "zh", "match"),
        ("我每天走路去上班，因为公交车太慢了。", "en", "mismatch"),
        ("እኔ ብዙ ጊዜ ወደ ሥራ በእግር እሄዳለሁ ምክንያቱም አውቶቡሱ ዘገምተኛ ነው", "en", "mismatch"),
        ("Jeg går som regel på arbejde, fordi bussen er meget langsom.", "nb", "unsure"),
        ("Guten Morgen", "en", "unsure"),
        ("", "en", "unsure"),
        (f"{GERMAN} {GERMAN} That is what she told me.", "en", "unsure"),
        ("Krzysztof Kieślowski, Andrzej Wajda and Agnieszka Wróblewska, 1994", "en", "unsure"),
        ("asdf jkl sdfkj wqer lkjsdf asdfgh qwerty", "en", "unsure"),
        ("because " * 30, "en", "unsure"),
        ("internationalization" * 9, "en", "unsure"),
        ("我们的国家" * 9, "zh", "unsure"),
    ],
)
def test_verdicts(text, expected, verdict):
    assert check_language([text], expected)["verdict"].tolist() == [verdict]


def test_real_sentences_are_hardly_ever_a_mismatch_in_their_own_language(tatoeba):
    rows = tatoeba["sentences"]
    own = [v for code, each in rows.groupby("language") for v in verdicts(each["text"], code)]
    assert own.count("mismatch") < 0.001 * len(own)
    assert own.count("match") > 0.9 * len(own)
    others = verdicts(rows.query("language != 'en'")["text"][::5], "en")
    assert others.count("match") < 0.002 * len(others)
    assert others.count("mismatch") > 0.6 * len(others)


def verdicts(texts, expected):
    return check_language(texts, expected)["verdict"].tolist()


def test_no_texts_and_no_such_language():
    assert check_language([], "en").columns.tolist() == ["verdict", "best", "confidence"]
    with pytest.raises(InputError, match="no model for 'Klingon'"):
        check_language([ENGLISH], "Klingon")
