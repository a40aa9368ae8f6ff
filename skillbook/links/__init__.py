"""Link the book's best skills into the folders that agents read by themselves."""
