"""`tassa completion`."""

import click


@click.command("completion", short_help="Print the script that completes commands, options and names in a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, options, and a project's tests, sets, templates and environments.

    \b
    Example:
      eval "$(tassa completion bash)"
      tassa completion fish > ~/.config/fish/completions/tassa.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "tassa", "_TASSA_COMPLETE", f"{shell}_source")
