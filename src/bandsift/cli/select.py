from pathlib import Path
from typing import Any

import click

from bandsift import pipeline, saved
from bandsift.cli import delivery, shared
from bandsift.methods import registry
from bandsift.outputs import check_outputs

_FILE = click.Path(path_type=Path)


@click.command()
@shared.sources
@shared.count
@shared.method
@click.option("-o", "--output", type=_FILE, help="Save the selection as JSON.")
@click.option("--write", type=shared.PATH, help="Write the smaller cube; for many scenes, a folder.")
@click.option("--report", type=_FILE, help="Write the evidence as one HTML page.")
@shared.as_json
@click.option("--by-importance", is_flag=True, help="List the bands most important first.")
@shared.overwrite
@shared.labels
@shared.scheduler
@shared.writing
@shared.scene
def select(
    sources: tuple[str, ...],
    settings: tuple[tuple[str, str], ...],
    output: Path | None,
    write: str | None,
    report: Path | None,
    as_json: bool,
    by_importance: bool,
    overwrite: bool,
    ending: str | None,
    ortho: bool,
    **keywords: Any,
) -> None:
    """Choose the bands worth keeping.

    SOURCE is a cube, a table of spectra, or indian-pines. Several, or a folder, give one selection for all.

    \b
    Examples:
      bandsift select indian-pines -k 15 -o bands.json --write small.tif
      bandsift select indian-pines --range-nm 400-1000 --min-spacing-nm 20
    """
    source = shared.one_or_many(sources)
    delivery.check_writing(write, ending, ortho)
    outputs = delivery.planned(sources, write, overwrite, output, report)
    labels = keywords["labels"]
    if report:
        from bandsift.report.page import check_page_name, write_report

        check_page_name(report)
        if not registry.method_class(keywords["method"]).supervised:
            keywords["labels"] = None  # They are for the report's scores alone.
    chosen = pipeline.select(source, **keywords, **shared.parameters_of(keywords["method"], settings))
    outputs += [saved.model_path(output)] if output and chosen.model else []
    check_outputs(outputs, inputs=chosen.files, overwrite=overwrite)
    with delivery.written(chosen, source, write, keywords, overwrite=overwrite, ending=ending, ortho=ortho) as done:
        if output:
            done.append(f"Wrote {chosen.save(output, overwrite=overwrite)}")
        if report:
            scene = {"labels": labels, "scheduler": keywords["scheduler"]}
            done.append(f"Wrote {write_report(source, report, chosen=chosen, overwrite=overwrite, **scene)}")
        click.echo(saved.dumps(chosen.to_dict()) if as_json else chosen.describe(by_importance), nl=not as_json)
