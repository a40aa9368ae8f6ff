"""Find what a lesson names that the project's git history had and its checkout lacks."""
