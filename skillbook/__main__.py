"""The `skillbook` command."""

import gc
import sys


def main() -> None:
    # An agent's hook has a second or less and must exit with 0, so it goes around typer.
    if sys.argv[1:2] == ["hook"]:
        from skillbook.agents.hooks.main import run_hook

        run_hook(sys.argv[2:])
    else:
        # What imports and reading make lives until the end, so collecting it only takes time.
        gc.set_threshold(100_000)
        from skillbook.cli.app import run

        status = run(sys.argv[1:])
        gc.freeze()
        sys.exit(status)


if __name__ == "__main__":
    main()
