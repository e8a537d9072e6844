"""Identify a text's language by the ranks of its n-grams (TextCat), and say how sure that is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scalewright.language.names import LANGUAGES, language_code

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

if TYPE_CHECKING:
    from scalewright.language.checking import check_language
    from scalewright.language.files import load_models, save_models
    from scalewright.language.identifier import Identifier
    from scalewright.language.models import Models
    from scalewright.language.profile import Profile
    from scalewright.language.training import train
    from scalewright.language.tuning import Tuning, tune

# The site reads the names as it starts, and must not pay for NumPy then.
_HOMES = {
    "Identifier": "identifier",
    "Models": "models",
    "Profile": "profile",
    "Tuning": "tuning",
    "check_language": "checking",
    "load_models": "files",
    "save_models": "files",
    "train": "training",
    "tune": "tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
