"""Purging the commits that leaked a secret. See docs/running/repair.md."""
