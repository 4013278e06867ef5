"""Coding multiple causes of death from free text. Names are imported on first use, so that a string needs no Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from poplink.causes.columns import Columns as Columns
    from poplink.causes.evaluation import evaluate as evaluate
    from poplink.causes.methods import Method as Method
    from poplink.causes.methods import code_text as code_text
    from poplink.causes.methods import code_texts as code_texts
    from poplink.causes.model import Model as Model
    from poplink.causes.pipeline import code as code
    from poplink.causes.pipeline import read_deaths as read_deaths
    from poplink.causes.reviewing import review as review
    from poplink.causes.tabulating import tabulate as tabulate
    from poplink.causes.training import train as train

_HOMES = {
    "Columns": "columns",
    "Method": "methods",
    "Model": "model",
    "code": "pipeline",
    "code_text": "methods",
    "code_texts": "methods",
    "evaluate": "evaluation",
    "read_deaths": "pipeline",
    "review": "reviewing",
    "tabulate": "tabulating",
    "train": "training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
