import pytest
from django.core.management import call_command
from django.utils import timezone

from bridgebeats.management.base import UsageError
from bridgebeats.web import keys
from bridgebeats.web.models import SCOPES, ApiKey

pytestmark = pytest.mark.django_db


def test_create_prints_the_key_alone_and_stores_only_its_hash(capsys):
    call_command("apikey", "create", "a bot")

    [secret] = capsys.readouterr().out.splitlines()
    assert keys.find(secret).scopes == list(SCOPES)
    assert secret[12:] not in str(list(ApiKey.objects.values()))
    assert keys.find(ApiKey.objects.get().digest) is None


def test_a_key_is_listed_until_it_is_revoked(capsys):
    call_command("apikey", "create", "a bot", "--scope", "Radio, lookup", "--rate-limit", "5")
    secret = capsys.readouterr().out.strip()
    assert keys.find(secret)
    call_command("apikey", "list")
    assert capsys.readouterr().out == f"{secret[:11]}\ta bot\tlookup,radio\t5 a minute\n"

    call_command("apikey", "revoke", "a bot")

    call_command("apikey", "list")
    assert (capsys.readouterr().out, keys.find(secret)) == ("", None)


@pytest.mark.parametrize(
    "arguments",
    [
        ("create", " "),
        ("create", "a\0b"),
        ("create", "x" * 101),
        ("create", "bot", "--scope", "root"),
        ("create", "bot", "--scope", ""),
        ("create", "bot", "--rate-limit", "0"),
        ("revoke", "nobody"),
    ],
)
def test_a_wrong_call_makes_no_key(arguments):
    with pytest.raises(UsageError):
        call_command("apikey", *arguments)
    assert not ApiKey.objects.exists()


def test_a_key_revoked_by_another_process_lapses_within_seconds(monkeypatch):
    _, secret = keys.create("a bot")
    assert keys.find(secret)
    ApiKey.objects.update(revoked_at=timezone.now())
    later = keys.time.monotonic() + 3

    monkeypatch.setattr(keys.time, "monotonic", lambda: later)

    assert keys.find(secret) is None
