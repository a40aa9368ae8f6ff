"""Run git, and commit files whole or not at all. Nothing here knows what a skill is."""
