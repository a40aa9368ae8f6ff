"""Skills, records, deltas, runs and SKILL.md text. Nothing here touches a file."""
