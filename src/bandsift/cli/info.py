from typing import Any

import click

from bandsift import description, saved
from bandsift.cli import shared
from bandsift.io import open_cube
from bandsift.text import format_table


@click.command()
@shared.source
@click.option("--bands", "each_band", is_flag=True, help="List every band too.")
@shared.as_json
@shared.opening
def info(source: str, each_band: bool, as_json: bool, **opening: Any) -> None:
    """Describe a file without reading its pixels.

    \b
    Example:
      bandsift info indian-pines
    """
    with open_cube(source, **opening) as cube:
        if as_json:
            click.echo(saved.dumps(description.record(cube)), nl=False)
            return
        first, *facts = description.facts(cube).items()
        click.echo(format_table(first, facts, left=(0, 1)))
        if each_band:
            click.echo("\n" + format_table(*description.band_table(cube.bands)))
