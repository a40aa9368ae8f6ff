"""The `skillbook` command."""

import sys


def main() -> None:
    # An agent's hook has a second or less and must exit with 0, so it goes around typer.
    if sys.argv[1:2] == ["hook"]:
        from skillbook.agents.hooks.main import run_hook

        run_hook(sys.argv[2:])
    else:
        from skillbook.cli.app import run

        sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
