from typing import Any

import click

from bandsift import evaluation
from bandsift.cli import scores, shared, values


@click.command()
@shared.source
@shared.listed("--methods", "--method", type=values.NAMES, help="Methods, pca or ae; with parameters: fae:seed=1.")
@shared.listed("-k", type=values.WHOLE_NUMBERS, help="The numbers of bands to try; by default 5,10,20.")
@scores.options
def compare(methods: tuple[str, ...], k: tuple[int, ...], **keywords: Any) -> None:
    """Score several methods at several numbers of bands.

    They stand beside evenly spaced bands and all bands. With labels, classifiers are trained and tested too.

    \b
    Example:
      bandsift compare indian-pines --methods sift,pca,random:seed=1 -k 5,10 --runs 2
    """
    keywords |= {name: given for name, given in (("methods", methods), ("k", k)) if given}
    scores.run(evaluation.compare, (keywords["source"], keywords["labels"]), **keywords)
