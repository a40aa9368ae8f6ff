"""Write a number with its noun. Every command loads this, so it imports nothing."""


def count(number: int, noun: str) -> str:
    """Such as "1 skill" or "1,200 skills"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
