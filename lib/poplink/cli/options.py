"""The options that every command which reads a user's file takes."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from poplink.files.spec import ReadOptions

READING = {
    "sheet": (str, "NAME", "The workbook's sheet to read."),
    "columns": (str, "A,B,...", "The columns of a file that has no header."),
    "encoding": (str, "NAME", "The text's encoding, if not UTF-8, Windows-1252 or UTF-16."),
    "delimiter": (str, "CHARACTER", "What separates fields: a character, or comma, semicolon, tab or bar."),
    "date_order": (str, "dmy|mdy", "Whether 03/04/1957 has its day or its month first."),
    "latest_year": (int, "YEAR", "The latest year that a two-digit year can stand for."),
}


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options. They reach it together, as its keyword-only `options: ReadOptions`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        options = ReadOptions(**{name: arguments.pop(name) for name in READING})
        command(**arguments, options=options)

    own = inspect.signature(command, eval_str=True).parameters
    parameters = [parameter for name, parameter in own.items() if name != "options"]
    for name, (kind, metavar, text) in READING.items():
        option = typer.Option(metavar=metavar, help=text, rich_help_panel="Reading files", show_default=False)
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
