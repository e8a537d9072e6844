"""lingua's side of `language_speed.py`. It runs apart, as it has no build for Python 3.15."""

import json
import sys
import time

from lingua import IsoCode639_1, LanguageDetectorBuilder

languages, texts = json.load(sys.stdin)
codes = [getattr(IsoCode639_1, code.upper()) for code in languages]
builder = LanguageDetectorBuilder.from_iso_codes_639_1(*codes).with_preloaded_language_models()
detect, times = builder.build().detect_language_of, []
for _ in range(3):
    start = time.process_time()
    found = [each and each.iso_code_639_1.name.lower() for each in map(detect, texts)]
    times.append(time.process_time() - start)
json.dump([min(times), found], sys.stdout)
