"""The console's first account."""

from django.contrib.auth.models import User
from django.db.models import Q

USERNAME = "admin"


def create_admin(password: str) -> bool:
    """Creates `admin` unless there is an administrator already, and says whether it did."""
    if User.objects.filter(Q(is_superuser=True) | Q(username=USERNAME)).exists():
        return False
    User.objects.create_superuser(USERNAME, password=password)
    return True
