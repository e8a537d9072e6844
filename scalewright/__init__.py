"""Measure language systems against people, with Item Response Theory scales."""

from scalewright.errors import ConvergenceWarning, DesignWarning, InputError

# NumPy, SciPy and pandas take half a second to import, which `scalewright --help` must not pay.
lazy from scalewright.evaluation.assessment import assess
lazy from scalewright.formats.keys import read_key
lazy from scalewright.formats.predictions import read_predictions
lazy from scalewright.formats.responses import import_responses, read_responses
lazy from scalewright.formats.scales import load
lazy from scalewright.irt.building import build
lazy from scalewright.irt.factors import explore
lazy from scalewright.irt.fitting import fit
lazy from scalewright.irt.forecasting import forecast
lazy from scalewright.irt.policy import Policy
lazy from scalewright.tasks.key import Key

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
