"""The `poplink` command. Each module here declares a `commands` group, and imports its work only when run."""

import importlib
import logging
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from poplink.errors import PoplinkError
from poplink.progress import log


def application() -> typer.Typer:
    """Every command, gathered from the modules of this package."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

    @app.callback()
    def poplink(
        verbose: Annotated[bool, typer.Option("--verbose", help="Show timings and stack traces.")] = False,
    ) -> None:
        """Link records into a lasting repository of people, and code causes of death."""
        log.setLevel(logging.DEBUG if verbose else logging.INFO)

    for module in pkgutil.iter_modules(__path__):
        if commands := getattr(importlib.import_module(f"{__name__}.{module.name}"), "commands", None):
            app.add_typer(commands)
    return app


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command and exit. What the user can mend is told in one line."""
    handler = logging.StreamHandler()
    log.addHandler(handler)
    try:
        application()(args=arguments, prog_name="poplink")
    except (PoplinkError, OSError) as error:
        log.debug("Details:", exc_info=True)
        log.error("poplink: %s", error)
    finally:
        log.removeHandler(handler)
    sys.exit(1)
