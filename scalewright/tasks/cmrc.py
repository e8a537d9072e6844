"""When two answers taken from a passage count as the same, by CMRC2018's rule."""

# The official list. ASCII .,?!() and inner spaces are not on it.
_IGNORED = str.maketrans("", "", "-:_*^/\\~`+=，。：？！“”；’《》·、「」（）－～『』")


def normalised(text: str) -> str:
    return text.lower().strip().translate(_IGNORED)
