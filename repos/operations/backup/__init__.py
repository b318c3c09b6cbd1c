"""`forge backup` and `forge restore`. `docs/running/backup.md` describes the format."""
