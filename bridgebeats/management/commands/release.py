from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import Q

from bridgebeats.management.base import BaseCommand

USERNAME = "admin"


class Command(BaseCommand):
    help = "Migrate the database, and create `admin` from BRIDGEBEATS_ADMIN_PASSWORD if there is none."

    def handle(self, **options: Any) -> None:
        self.stdout.write("The database is up to date.")
        if (password := settings.ENVIRONMENT.get("BRIDGEBEATS_ADMIN_PASSWORD")) and create_admin(password):
            self.stdout.write(f"Created the account `{USERNAME}`.")


def create_admin(password: str) -> bool:
    """Creates `admin` unless there is an administrator already, and says whether it did."""
    if User.objects.filter(Q(is_superuser=True) | Q(username=USERNAME)).exists():
        return False
    User.objects.create_superuser(USERNAME, password=password)
    return True
