"""The outputs of a command that makes a choice and, with --write, applies it at once."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bandsift import pipeline
from bandsift.cli import shared
from bandsift.cli.terminal import tell
from bandsift.io import Source, output_files
from bandsift.options import OPENING
from bandsift.outputs import check_outputs
from bandsift.scenes import is_many


def planned(sources: Sequence[str], write: str | None, overwrite: bool, *others: Path | None) -> list[Path]:
    """The files that the command will make, checked before any work is done."""
    outputs = [path for path in others if path]
    if write and not (is_many(shared.one_or_many(sources)) or Path(write).is_dir() or write.endswith("/")):
        outputs += output_files(write)
    shared.check_distinct(*outputs)
    check_outputs(outputs, inputs=map(Path, sources), overwrite=overwrite)
    return outputs


@contextmanager
def written(
    chosen: pipeline.Reducer, source: Source, write: str | None, keywords: Mapping[str, Any], **writing: Any
) -> Iterator[list[str]]:
    """Carry out --write, and yield the lines to tell afterwards. If only some scenes fail, the block still runs."""
    done, failure = [], None
    if write:
        opening = {name: keywords[name] for name in (*OPENING, "scheduler")}
        try:
            made = pipeline.apply(chosen, source, write, **writing, **opening)
            done.append(f"Wrote {made}" if isinstance(made, Path) else str(made))
        except pipeline.PartlyAppliedError as error:
            failure = error  # The other scenes' outputs are no use without the choice.
    yield done
    for line in done:
        tell(line)
    if failure:
        raise failure
