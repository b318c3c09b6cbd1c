"""Plumbing: the only code that starts git or touches its files. It imports no Django."""
