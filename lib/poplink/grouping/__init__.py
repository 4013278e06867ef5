"""Pairs in, people out. Nothing here knows of names, models or Delta."""

from poplink.errors import PoplinkError

METHODS = ("merge", "best-link", "weighted-best-link", "repair")


def check_method(method: str) -> None:
    """Refuse a name that is not one of `METHODS`."""
    if method not in METHODS:
        raise PoplinkError(f"There is no grouping method {method!r}. Choose one of: {', '.join(METHODS)}.")
