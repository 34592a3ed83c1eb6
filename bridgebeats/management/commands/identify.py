from typing import Any

from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand
from bridgebeats.music.inputs import identify_typed, tidy
from bridgebeats.music.models import Query


class Command(BaseCommand):
    help = "Say what each input is, without asking any service."
    needs_database = False
    offers_json = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "inputs", nargs="+", metavar="INPUT", help="A link, an ISRC, a UPC or 'Artist - Title'."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        for text in options["inputs"]:
            query = identify_typed(text)
            if options["json"]:
                self.write_json(_record(text, query))
            else:
                self.stdout.write(_sentence(text, query))


def _record(text: str, query: Query) -> dict[str, str | None]:
    given = text.encode(errors="replace").decode()  # an argument's stray bytes arrive as surrogates
    details = {name: getattr(query, name) for name in ("url", "artist", "title", "reason")}
    record = {"input": given, "provider": query.provider, "kind": query.kind, "id": query.id}
    return record | {name: value for name, value in details.items() if value}


def _sentence(text: str, query: Query) -> str:
    what = " ".join(filter(None, [query.provider, query.kind.replace("_", " ")]))
    names = " by ".join(repr(name) for name in (query.title, query.artist) if name)
    detail = query.id or query.reason or names
    return f"{tidy(text)[:200]}\n  {what}: {detail}"
