from typing import Any

import click

from bandsift import evaluation
from bandsift.cli import scores, shared, values


@click.command()
@shared.source
@click.argument("chosen", metavar="[SELECTION]", required=False, type=shared.PATH)
@shared.listed("--band-numbers", type=values.WHOLE_NUMBERS, help="Score these bands, from 1: 12,30,55.")
@shared.listed("--indices", type=values.WHOLE_NUMBERS, help="Score these bands, from 0.")
@shared.listed("--wavelengths-nm", type=values.NUMBERS, help="Score the bands at these wavelengths: 550,670,860.")
@click.option("--tolerance-nm", type=float, help="How far a band may lie from the selection's wavelength.")
@scores.options
def evaluate(**keywords: Any) -> None:
    """Score a selection or a list of bands.

    It stands beside as many evenly spaced bands and all bands. With labels, classifiers are trained and tested too.

    \b
    Examples:
      bandsift evaluate indian-pines --band-numbers 12,30,42,70,120,170 --runs 2
      bandsift evaluate indian-pines --wavelengths-nm 550,670,860,1650 --split blocks --runs 2
    """
    keywords |= {name: keywords[name] or None for name in ("band_numbers", "indices", "wavelengths_nm")}
    scores.run(evaluation.evaluate, (keywords["source"], keywords["chosen"], keywords["labels"]), **keywords)
