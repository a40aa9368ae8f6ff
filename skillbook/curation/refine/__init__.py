"""Keep a growing book small and consistent. docs/refine.md gives the rules and their reasons."""

from skillbook.curation.refine.run import RefineReport, refine, refine_after

__all__ = ["RefineReport", "refine", "refine_after"]
