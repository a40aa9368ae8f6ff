"""Keep a growing book small and consistent. docs/reference/changes.md gives the rules."""

from skillbook.curation.refine.run import RefineReport, refine, refine_after

__all__ = ["RefineReport", "refine", "refine_after"]
