"""Identify a text's language by the ranks of its n-grams (TextCat), and say how sure that is."""

from scalewright.language.names import LANGUAGES, language_code

# The site reads the names as it starts, and must not pay for NumPy then.
lazy from scalewright.language.checking import check_language
lazy from scalewright.language.files import load_models, save_models
lazy from scalewright.language.identifier import Identifier
lazy from scalewright.language.models import Models
lazy from scalewright.language.profile import Profile
lazy from scalewright.language.training import train
lazy from scalewright.language.tuning import Tuning, tune

__all__ = [
    "LANGUAGES",
    "Identifier",
    "Models",
    "Profile",
    "Tuning",
    "check_language",
    "language_code",
    "load_models",
    "save_models",
    "train",
    "tune",
]
