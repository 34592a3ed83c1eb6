from typing import Any

from django.conf import settings

from bridgebeats.management.admin_account import USERNAME, create_admin
from bridgebeats.management.base import BaseCommand


class Command(BaseCommand):
    help = "Migrate the database, and create `admin` from BRIDGEBEATS_ADMIN_PASSWORD if there is none."

    def handle(self, **options: Any) -> None:
        self.stdout.write("The database is up to date.")
        if (password := settings.ENVIRONMENT.get("BRIDGEBEATS_ADMIN_PASSWORD")) and create_admin(password):
            self.stdout.write(f"Created the account `{USERNAME}`.")
