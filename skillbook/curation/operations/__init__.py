"""The operations of a delta, and `admit`, through which every text enters the book."""
