"""The tunables, as one form. An empty box stands for the default."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from admin_ui.views import Done, action, given, page, render
from bridgebeats.monitoring.words import span
from bridgebeats.runtime import providers, tunables
from bridgebeats.runtime.models import Setting
from bridgebeats.runtime.signals import provider_paused
from bridgebeats.runtime.tunables import Tunable


@dataclass(frozen=True, slots=True)
class Row:
    tunable: Tunable[Any]
    label: str
    was: str
    """The override that the operator saw."""
    text: str
    error: str = ""

    @property
    def is_switch(self) -> bool:
        return isinstance(self.tunable.built_in, bool)

    @property
    def default(self) -> str:
        return _plain(str(self.tunable.default))

    @property
    def in_words(self) -> str:
        is_long_time = self.tunable.key.endswith("_seconds") and self.tunable.value >= 120
        return span(self.tunable.value) if is_long_time else ""


@page("control.view_setting")
def index(request: HttpRequest) -> HttpResponse:
    stored = {key: _plain(value) for key, value in Setting.objects.values_list("key", "value")}
    return _form(request, stored, {}, {})


@action("control.change_setting")
def save(request: HttpRequest) -> Done | HttpResponse:
    """Only what the operator edited is stored, so a page left open undoes nobody else's change."""
    known = tunables.every()
    seen = {key: given(request, f"was-{key}") for key in known}
    edits = {key: text for key in known if key in request.POST and (text := given(request, key)) != seen[key]}
    if not edits:
        raise ValueError("Nothing was changed.")
    if errors := {
        key: error for key, text in edits.items() if text and (error := _problem(known[key], text))
    }:
        return _form(request, seen, edits, errors)
    before = {key: known[key].value for key in edits}
    try:
        tunables.change({key: text or None for key, text in edits.items()})
    except ValueError as error:
        return _form(request, seen, edits, {"": str(error)})
    for name in providers.with_queues():
        if (paused := tunables.of_provider(name).paused).key in edits and paused.value:
            provider_paused.send(None, provider=name)
    changes = (f"{key} from {_plain(str(before[key]))} to {_plain(str(known[key].value))}" for key in edits)
    return Done("Settings", f"Changed {', '.join(changes)}.")


def _problem(tunable: Tunable[Any], text: str) -> str:
    try:
        tunable.parse(text)
    except ValueError as error:
        return f"{error}."
    return ""


def _form(
    request: HttpRequest, seen: Mapping[str, str], edits: Mapping[str, str], errors: Mapping[str, str]
) -> HttpResponse:
    groups: dict[str, list[Row]] = {}
    for key, tunable in tunables.every().items():
        was = seen.get(key, "")
        row = Row(tunable, _label(key), was, edits.get(key, was), errors.get(key, ""))
        groups.setdefault(tunable.group, []).append(row)
    refusal = errors.get("", "Some values are not allowed; each says why.") if errors else ""
    return render(request, "settings", "Settings", groups=groups, refusal=refusal)


def _label(key: str) -> str:
    """Without a provider's name, which heads its group."""
    prefixes = (f"{name.replace('-', '_')}_" for name in providers.with_queues())
    own = next((key.removeprefix(prefix) for prefix in prefixes if key.startswith(prefix)), key)
    return own.replace("_", " ").capitalize().replace("Isrc", "ISRC").replace("Upc", "UPC")


def _plain(number: str) -> str:
    return number.removesuffix(".0")
