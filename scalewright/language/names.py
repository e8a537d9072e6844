"""The languages that have shipped models, and the ways in which people write their names."""

import re

# The ISO 639-1 code, the English name, then ISO 639-2 and -3 codes and other names.
_TABLE = """
af Afrikaans afr; ar Arabic ara arb العربية; az Azerbaijani aze azj azeri; be Belarusian bel
bg Bulgarian bul; bn Bengali ben bangla; bs Bosnian bos; ca Catalan cat català; cs Czech ces cze
cy Welsh cym wel; da Danish dan dansk; de German deu ger deutsch; el Greek ell gre; en English eng
eo Esperanto epo; es Spanish spa español castilian; et Estonian est ekk; eu Basque eus baq
fa Persian fas per pes farsi; fi Finnish fin suomi; fr French fra fre français; ga Irish gle
gu Gujarati guj; he Hebrew heb iw; hi Hindi hin; hr Croatian hrv; hu Hungarian hun magyar
hy Armenian hye arm; id Indonesian ind; is Icelandic isl ice; it Italian ita italiano
ja Japanese jpn 日本語; ka Georgian kat geo; kk Kazakh kaz; ko Korean kor 한국어; la Latin lat
lg Ganda lug luganda; lt Lithuanian lit; lv Latvian lav lvs; mi Māori mri mao maori
mk Macedonian mkd mac; mn Mongolian mon khk; mr Marathi mar; ms Malay msa may zsm
nb Norwegian_Bokmål nob no nor norwegian norsk bokmål bokmal norwegian_bokmal
nl Dutch nld dut nederlands flemish; nn Norwegian_Nynorsk nno nynorsk; pa Punjabi pan panjabi
pl Polish pol polski; pt Portuguese por português brazilian_portuguese; ro Romanian ron rum
ru Russian rus русский; sk Slovak slk slo; sl Slovenian slv slovene; sn Shona sna; so Somali som
sq Albanian sqi alb als; sr Serbian srp; st Southern_Sotho sot sotho sesotho; sv Swedish swe svenska
sw Swahili swa swh; ta Tamil tam; te Telugu tel; th Thai tha; tl Tagalog tgl fil filipino
tn Tswana tsn setswana; tr Turkish tur türkçe; ts Tsonga tso; uk Ukrainian ukr; ur Urdu urd
vi Vietnamese vie; xh Xhosa xho; yo Yoruba yor; zu Zulu zul
zh Chinese zho chi cmn mandarin 中文 mandarin_chinese simplified_chinese traditional_chinese
"""
_ROWS = [
    [name.replace("_", " ") for name in row.split()] for row in re.split("[;\n]", _TABLE.strip())
]
_CODES = {name.casefold(): row[0] for row in _ROWS for name in row}
# What may follow a language: a script and a region as in BCP 47, or a remark in brackets.
_VARIETY = re.compile(r"([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?$| \(.*\)$")

LANGUAGES = {code: name for code, name, *_ in sorted(_ROWS)}


def language_code(label: str) -> str | None:
    """Read `en`, `EN`, `eng`, `en-GB`, `English` or `English (UK)` as `en`."""
    name = " ".join(label[:100].casefold().split())
    bare = _VARIETY.sub("", name, count=1)
    whole = " ".join(re.findall(r"\w+", name))  # Norwegian (Nynorsk)
    # A tag starts with a code, so `no-text` and `english-like` are no languages.
    is_tag = len(bare) <= 3 and not re.search("[-_](?!latn|cyrl|han[st]|arab)[a-z]{4}", name)
    return _CODES.get(whole) or (_CODES.get(bare) if is_tag or name.endswith(")") else None)
