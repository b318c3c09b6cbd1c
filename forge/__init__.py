"""The platform: accounts, admission, the outbox and the runtime. It knows nothing about Git."""

__version__ = "0.1.0"
