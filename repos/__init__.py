"""The domain, one app for each concept."""
