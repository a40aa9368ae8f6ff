"""Keep a book's repository small, with git's own packing in the background."""

from skillbook.git.runner import Git

_DEFAULTS = {
    # A commit to a large book rewrites a large tree, so pack sooner than git's own 6,700 objects.
    "gc.auto": "1000",
    "maintenance.geometric-repack.auto": "1000",  # The strategy that newer versions use.
    # Git takes the commits made while it packed for garbage, and then would not pack for a day.
    "gc.logexpiry": "now",
}


def start_packing(git: Git) -> None:
    """The user's own settings win."""
    if "maintenance.auto" in git.config and not git.enabled("maintenance.auto"):
        return
    unset = (f"{key}={value}" for key, value in _DEFAULTS.items() if key not in git.config)
    options = [argument for setting in unset for argument in ("-c", setting)]
    git.attempt(*options, "maintenance", "run", "--auto", "--quiet", detached=True)
