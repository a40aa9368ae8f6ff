"""Bring together the work of branches and clones: merge and sync."""
