from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from bandsift.cli import shared, values
from bandsift.cli.terminal import tell
from bandsift.errors import BandsiftError
from bandsift.selection import Selection


@click.command()
@shared.sources
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), default="report.html", show_default=True, help="The page."
)
@shared.count
@click.option("--selection", type=shared.PATH, help="Report on this saved selection, with its method and options.")
@shared.method
@shared.labels
@click.option("--own-labels", is_flag=True, help="Use the labels that come with the bundled scene.")
@shared.listed("--compare-with", type=values.NAMES, help="With labels, further methods to score: ocf,onr.")
@shared.overwrite
@shared.scheduler
@shared.scene
def report(
    sources: tuple[str, ...],
    output: Path,
    selection: str | None,
    settings: tuple[tuple[str, str], ...],
    own_labels: bool,
    **keywords: Any,
) -> None:
    """Write the evidence for a choice of bands as one HTML page.

    The bands are chosen as by select, or taken from a saved selection, whose file may also stand among the sources.
    Labels add accuracy, a confusion matrix and a map.

    \b
    Examples:
      bandsift report indian-pines -k 15 -o report.html
      bandsift report indian-pines --selection bands.json --own-labels -o labelled.html
    """
    from bandsift.report import write_report

    selection, scenes = shared.part_selection(sources, selection)
    if own_labels and keywords["labels"]:
        raise BandsiftError("Both --labels and --own-labels were given. Give only one.")
    chosen = Selection.load(selection) if selection else None
    keywords |= shared.parameters_of(chosen.method if chosen else keywords["method"], settings)
    # What was not typed must not overrule what the selection recorded.
    origin = click.get_current_context().get_parameter_source
    typed = {name: value for name, value in keywords.items() if origin(name) is not ParameterSource.DEFAULT}
    typed |= {"labels": True} if own_labels else {}
    tell(f"Wrote {write_report(shared.one_or_many(scenes), output, chosen=chosen, **typed)}")
