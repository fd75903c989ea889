from typing import Any

import click

from bandsift import compression, saved
from bandsift.cli import shared
from bandsift.cli.terminal import tell


@click.command()
@click.argument("selection", type=shared.PATH)
@shared.source
@click.option("-o", "--output", type=shared.PATH, required=True, help="The full cube to write.")
@click.option("--tolerance-nm", type=float, help="How far a band may lie from a chosen one; by default half its width.")
@shared.as_json
@shared.overwrite
@shared.opening
def restore(selection: str, source: str, as_json: bool, **keywords: Any) -> None:
    """Rebuild the full spectrum from the chosen bands.

    SELECTION is a file from `select -o`, by any method, and SOURCE a cube that `apply` or `select --write` made with
    it. The output is float32, in physical units. The error to expect in each band is printed.

    \b
    Example:
      bandsift restore bands.json small.tif -o restored.tif
    """
    shared.check_order(selection, source)
    chosen = compression.load_bands(selection)
    written = compression.restore(chosen, source, **keywords)
    if as_json:
        click.echo(saved.dumps(compression.expected_errors(chosen)), nl=False)
    else:
        click.echo(compression.describe_errors(chosen))
    tell(f"Wrote {written}")
