from typing import Any

import click

from bandsift import saved
from bandsift.cli import shared, values
from bandsift.curve import loss_curve


@click.command()
@shared.sources
@shared.listed("-k", type=values.WHOLE_NUMBERS, help="The numbers of bands to try; by default 1-30.")
@shared.method
@shared.as_json
@shared.labels
@shared.scheduler
@shared.scene
def curve(sources: tuple[str, ...], settings: tuple[tuple[str, str], ...], as_json: bool, **keywords: Any) -> None:
    """Show the signal lost against the number of bands.

    \b
    Example:
      bandsift curve indian-pines -k 3-20
    """
    found = loss_curve(shared.one_or_many(sources), **keywords, **shared.parameters_of(keywords["method"], settings))
    click.echo(saved.dumps(found.to_dict()) if as_json else found, nl=not as_json)
