"""Who gets in, and how many at once: lanes, rate limits and idempotency keys."""
