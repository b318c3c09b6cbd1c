"""Rules that protect branches and tags. These judge direct writes, and `pulls` judges merges."""
