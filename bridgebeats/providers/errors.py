"""Why a call gave no answer. None of these means "not found", and no message holds a secret."""


class ProviderError(Exception):
    """The message names the cause in words that a caller or operator can act on."""


class ThrottledError(ProviderError):
    """The provider asks us to wait, for the operation that was called or for all of them."""

    def __init__(self, message: str, seconds: float, *, whole_provider: bool = True) -> None:
        super().__init__(message)
        self.seconds = seconds
        self.whole_provider = whole_provider


class UnavailableError(ProviderError):
    """No connection, a timeout, a 5xx or a reply that cannot be read. Trying again may work."""


class RejectedError(ProviderError):
    """The provider objects to a value in the request. The same request will fail again."""


class BatchRefusedError(ProviderError):
    """The provider will not take several values in one call, but may take them singly."""


class AccessDeniedError(ProviderError):
    """The credentials or the account are refused. Only the operator can fix it."""
