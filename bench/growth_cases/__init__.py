"""The large things that bench/growth.py measures. Each is built in tenths of its size."""
