"""What an actor raises to say why its delivery got no answer. `Outcomes` decides what follows."""

from dramatiq import Retry

from bridgebeats.queueing.policy import EVERY_OPERATION, Cause


class DeliveryError(Retry):
    """An expected failure. Dramatiq logs no traceback for a `Retry`."""


class PauseError(DeliveryError):
    """The other side wants no calls for a while. Costs no attempt."""

    def __init__(self, reason: str, seconds: float, cause: Cause, operation: str = EVERY_OPERATION) -> None:
        super().__init__(reason)
        self.seconds = seconds
        self.cause = cause
        self.operation = operation


class CallFailedError(DeliveryError):
    """The call failed, perhaps because of a value in it and perhaps because the other side is down.

    `probe` is the operation with which to find out. With none, the value is taken to be at fault.
    """

    def __init__(self, reason: str, probe: str = "") -> None:
        super().__init__(reason)
        self.probe = probe


class CallRefusedError(CallFailedError):
    """The other side turned the call away, and did not say whether it objects to us or to a value."""


class BadValueError(DeliveryError):
    """A value in the call will always be refused."""


class NoBatchesError(DeliveryError):
    """The other side takes this operation's values only one at a time, for now."""
