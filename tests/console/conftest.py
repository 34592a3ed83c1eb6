import pytest
from django.contrib.auth.models import Group, Permission, User
from django.test import Client


@pytest.fixture
def console(idle_engine):
    """A superuser's client."""
    client = Client()
    client.force_login(User.objects.create(username="root", is_staff=True, is_superuser=True))
    return client


@pytest.fixture
def staff(idle_engine):
    """`staff("Viewers")` or `staff(permissions=...)` gives the client of such a member of staff."""

    def staff(group=None, permissions=Permission.objects.none()):  # noqa: B008
        user = User.objects.create(username=f"staff-{User.objects.count()}", is_staff=True)
        user.groups.set(Group.objects.filter(name=group))
        user.user_permissions.set(permissions)
        client = Client()
        client.force_login(user)
        return client

    return staff


@pytest.fixture
def track(simulator):
    return simulator.catalogue.track(1)
