"""Users' files, in and out. Names are imported on first use, so that `--help` and Python workers stay light."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from poplink.files.spec import ROW, Loaded, ReadOptions, Wanted

if TYPE_CHECKING:
    from poplink.files.large import column, conform, read_table
    from poplink.files.outputs import check_output
    from poplink.files.small import read_small
    from poplink.files.writing import write_small, write_table, write_text

_HOMES = {
    "large": ("column", "conform", "read_table"),
    "outputs": ("check_output",),
    "small": ("read_small",),
    "writing": ("write_small", "write_table", "write_text"),
}
__all__ = [
    "ROW",
    "Loaded",
    "ReadOptions",
    "Wanted",
    "check_output",
    "column",
    "conform",
    "read_small",
    "read_table",
    "write_small",
    "write_table",
    "write_text",
]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(name)
