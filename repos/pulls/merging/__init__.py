"""The merge saga. See docs/decisions/the-merge-saga.md."""
