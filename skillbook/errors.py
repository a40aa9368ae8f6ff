"""Expected failures. Each message names the thing, the cause and the remedy."""


class SkillbookError(Exception):
    """Something was refused, and the message says what to do about it."""


class NotFoundError(SkillbookError):
    """No book, skill, file, delta or inbox entry has that name."""


class InvalidError(SkillbookError):
    """An argument or a file is malformed, or over a limit."""


class GitError(SkillbookError):
    """Git failed, or the repository is in no state to be written to."""


class EmbedderError(SkillbookError):
    """The embedding model cannot be loaded."""
