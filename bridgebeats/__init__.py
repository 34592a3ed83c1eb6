"""What is this music, and where is it on every service?

`Client` calls a running service. `identify` and `match` work offline. None of them needs Django.
"""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would cost the small processes memory
if TYPE_CHECKING:
    from bridgebeats.client import ApiError as ApiError
    from bridgebeats.client import Client as Client
    from bridgebeats.music.inputs import identify as identify
    from bridgebeats.music.matching.cases import match as match
    from bridgebeats.version import __version__ as __version__
else:
    _EXPORTS = {
        "ApiError": "client",
        "Client": "client",
        "identify": "music.inputs",
        "match": "music.matching.cases",
        "__version__": "version",
    }
    __all__ = list(_EXPORTS)

    def __getattr__(name: str) -> object:
        """Every process imports this package, so each name is imported at its first use."""
        if name not in _EXPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)
