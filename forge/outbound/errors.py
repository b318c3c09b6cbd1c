"""Why a call got no reply."""


class CallFailed(Exception):
    """There was no reply. The text says why, in words for whoever gave the URL."""


class Blocked(CallFailed):
    """Forge will not call that address."""


class Untrusted(CallFailed):
    """No TLS connection could be agreed on."""


class TimedOut(CallFailed):
    pass


class ReplyTooLarge(CallFailed):
    pass
