from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db.models import QuerySet

from bridgebeats.db import delete_in_pages
from bridgebeats.lookups import dead_letters
from bridgebeats.lookups.models import DeadLetter
from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.supervisor.local_servers import local_servers


class Command(BaseCommand):
    help = "List, replay or purge dead letters."
    offers_json = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["list", "replay", "purge"])
        parser.add_argument("ids", nargs="*", type=int, metavar="ID", help="Only these; otherwise all.")
        parser.add_argument("--provider", help="Only this provider's.")

    def handle(
        self, *, action: str, ids: list[int], provider: str | None, json: bool, **options: Any
    ) -> None:
        letters = DeadLetter.objects.order_by("id")
        if provider:
            letters = letters.filter(queue=provider.lower())
        if ids:
            letters = letters.filter(id__in=ids)
            if unknown := set(ids) - set(letters.values_list("id", flat=True)):
                raise UsageError(f"There is no dead letter {min(unknown)}.")
        if action == "list":
            self._list(letters, json)
        elif action == "purge":
            self._report("purged", delete_in_pages(letters), json)
        else:
            with local_servers(settings.ENVIRONMENT):
                chosen, replayed = letters.count(), dead_letters.replay(letters)
            self._report("replayed", replayed, json)
            if replayed < chosen:
                self.stderr.write(f"Kept {chosen - replayed} {dead_letters.WHY_KEPT}.")

    def _list(self, letters: QuerySet[DeadLetter], json: bool) -> None:
        for letter in letters.iterator():
            if json:
                record = {
                    name: getattr(letter, name) for name in ("id", "queue", "reason", "saga_id", "died_at")
                }
                self.write_json(record | {"payload": letter.payload_text})
            else:
                self.stdout.write(f"{letter.id:>6}  {letter.died_at:%Y-%m-%d %H:%M:%S}  {letter}")
        if not (json or letters.exists()):
            self.stdout.write("There are no dead letters.")

    def _report(self, done: str, count: int, json: bool) -> None:
        if json:
            self.write_json({done: count})
        else:
            self.stdout.write(f"{done.capitalize()} {count} dead letter{'s' * (count != 1)}.")
