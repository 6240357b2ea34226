"""Defines the `--scenario` option of `fix init` and `fix drive`."""

import os

import click

from proofrund.fix.messages import ScenarioFile
from proofrund.kernel.errors import ConfigError, failure


def _read(path: str) -> ScenarioFile:
    from proofrund.kernel.config.file import config_bytes  # slow to import

    try:
        return ScenarioFile(os.fsencode(path), config_bytes(path))
    except ConfigError as error:
        raise click.BadParameter(failure(error)) from None


scenario_option = click.option(
    "--scenario", type=_read, metavar="FILE", help="A browser scenario to freeze as the repro."
)


def refuse_both(repro: str | None, scenario: ScenarioFile | None) -> None:
    if repro and scenario:
        raise click.UsageError("give --repro or --scenario, not both")
