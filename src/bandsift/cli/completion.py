import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that gives a shell tab completion.

    Source it from the shell's start-up file.

    \b
    Example:
      bandsift completion zsh
    """
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(context.find_root().command, {}, "bandsift", "_BANDSIFT_COMPLETE").source())
