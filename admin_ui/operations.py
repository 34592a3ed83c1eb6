"""The front page's buttons."""

from django.http import Http404, HttpRequest

from admin_ui.views import Done, action, given
from bridgebeats.genres import artists, refresh
from bridgebeats.monitoring.words import clock, some
from bridgebeats.queueing.broker import get_broker
from bridgebeats.queueing.inspection import inspect_streams
from bridgebeats.runtime import providers
from bridgebeats.runtime.provider_status import ProviderStatus, pause_provider, resume_provider


@action("admin_ui.operate_queues")
def pause(request: HttpRequest, name: str) -> Done:
    label = _label(name)
    pause_provider(name)
    return Done(label, f"Paused {label}. Its work waits until it is resumed.")


@action("admin_ui.operate_queues")
def resume(request: HttpRequest, name: str) -> Done:
    label = _label(name)
    resume_provider(name)
    blocker = ProviderStatus().blocker(name)
    until = blocker and blocker.until
    return Done(
        label, f"Resumed {label}." + (f" Its own rate limit holds until {clock(until)}." if until else "")
    )


@action("admin_ui.operate_queues")
def flush(request: HttpRequest, name: str) -> Done:
    """One batch stream, if the form names it, or else all of the provider's."""
    label, store, only = _label(name), get_broker().store(name), given(request, "stream")
    batches = [
        one for one in inspect_streams(store) if one.stream.operation and only in ("", str(one.stream))
    ]
    if not (waiting := sum(batch.waiting for batch in batches)):
        raise ValueError(f"No batch is waiting for {label} any more.")
    store.flush(batch.stream for batch in batches)
    return Done(label, f"Flushed {some(waiting, 'message')} for {label}.")


@action("admin_ui.refresh_genres")
def refresh_genres(request: HttpRequest) -> Done:
    if artists.PROVIDER not in providers.music_services():
        raise ValueError(f"Genres come from Spotify: {providers.how_to_enable(artists.PROVIDER)}.")
    refresh.run_now()
    return Done("Genres", "Started a full genre refresh.")


def _label(name: str) -> str:
    if name not in providers.with_queues():
        raise Http404
    return providers.with_queues()[name].label
