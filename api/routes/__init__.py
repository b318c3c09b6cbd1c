"""The routes under /api/v3, by subject."""
