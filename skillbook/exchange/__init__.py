"""Import, export, the diff between revisions, and CI pipeline files."""
