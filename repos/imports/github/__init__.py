"""What GitHub's API knows of a project beyond its git data."""
