from collections.abc import Sequence
from typing import Any

from django.core.management.base import CommandParser
from django.db.models import Q

from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.music.inputs import tidy
from bridgebeats.web import keys
from bridgebeats.web.models import SCOPES, ApiKey


class Command(BaseCommand):
    help = "Create, list and revoke API keys."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        create = actions.add_parser("create", help="Print a new key. Only its hash is stored.")
        create.add_argument("name", help="Who or what it is for.")
        create.add_argument(
            "--scope", action="append", metavar="S,S", help=f"Of {', '.join(SCOPES)}. All by default."
        )
        create.add_argument("--rate-limit", type=int, metavar="N", help="Requests a minute. None by default.")
        actions.add_parser("list", help="Show the keys that are in use.")
        revoke = actions.add_parser("revoke", help="Refuse a key from now on.")
        revoke.add_argument("name", help="Its name, or the prefix that `list` shows.")

    def handle(self, *, action: str, **options: Any) -> None:
        if action == "create":
            self._create(options["name"], options["scope"] or SCOPES, options["rate_limit"])
        elif action == "revoke":
            self._revoke(tidy(options["name"]))
        else:
            self._list()

    def _create(self, name: str, scopes: Sequence[str], rate_limit: int | None) -> None:
        try:
            _, secret = keys.create(name, " ".join(scopes).lower().replace(",", " ").split(), rate_limit)
        except ValueError as error:
            raise UsageError(str(error)) from None
        self.stdout.write(secret)

    def _revoke(self, name: str) -> None:
        named = ApiKey.objects.filter(Q(name=name) | Q(prefix=name), revoked_at=None)
        if (count := named.count()) != 1:
            raise UsageError(f"{count} keys in use have that name. Give a prefix from `apikey list`.")
        keys.revoke(named)

    def _list(self) -> None:
        for key in ApiKey.objects.filter(revoked_at=None).order_by("pk"):
            limit = f"{key.rate_limit} a minute" if key.rate_limit else "no limit"
            self.stdout.write("\t".join([key.prefix, key.name, ",".join(key.scopes), limit]))
