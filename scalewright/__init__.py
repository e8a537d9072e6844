"""Measure language systems against people, with Item Response Theory scales."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scalewright.errors import ConvergenceWarning, DesignWarning, InputError

__version__ = "0.1.0"
__all__ = [
    "ConvergenceWarning",
    "DesignWarning",
    "InputError",
    "Key",
    "Policy",
    "assess",
    "build",
    "explore",
    "fit",
    "forecast",
    "import_responses",
    "load",
    "read_key",
    "read_predictions",
    "read_responses",
]

if TYPE_CHECKING:
    from scalewright.evaluation.assessment import assess
    from scalewright.formats.keys import read_key
    from scalewright.formats.predictions import read_predictions
    from scalewright.formats.responses import import_responses, read_responses
    from scalewright.formats.scales import load
    from scalewright.irt.building import build
    from scalewright.irt.factors import explore
    from scalewright.irt.fitting import fit
    from scalewright.irt.forecasting import forecast
    from scalewright.irt.policy import Policy
    from scalewright.tasks.key import Key

# NumPy, SciPy and pandas take half a second to import, which `scalewright --help` must not pay.
_HOMES = {
    "Key": "tasks.key",
    "Policy": "irt.policy",
    "assess": "evaluation.assessment",
    "build": "irt.building",
    "explore": "irt.factors",
    "fit": "irt.fitting",
    "forecast": "irt.forecasting",
    "import_responses": "formats.responses",
    "load": "formats.scales",
    "read_key": "formats.keys",
    "read_predictions": "formats.predictions",
    "read_responses": "formats.responses",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scalewright' has no attribute {name!r}")
    return getattr(import_module(f"scalewright.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
