"""Read files into import entries, with one reader for each format. None of them writes."""
