"""One module for each subject. Each is found by itself, and has a `TITLE` and its `OPERATIONS`."""
