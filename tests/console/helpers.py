import re
from html import unescape

from django.contrib.admin.models import LogEntry
from django.contrib.messages import get_messages
from django.utils import timezone
from django.utils.html import strip_tags

from bridgebeats.lookups.models import DeadLetter


def text_of(response):
    assert response.status_code == 200
    return " ".join(unescape(strip_tags(re.sub("</t[dh]>", " ", response.text))).split())


def said(response):
    """The latest message for the operator."""
    return str(list(get_messages(response.wsgi_request))[-1])


def logged():
    return list(LogEntry.objects.order_by("id").values_list("change_message", flat=True))


def bury(count=1, queue="tidal", reason="it kept failing", payload=b"not a message", saga_id=""):
    first = DeadLetter.objects.count()
    return DeadLetter.objects.bulk_create(
        DeadLetter(
            queue=queue,
            entry_id=f"{first + number}-0",
            stream=f"queue:{queue}:bulk",
            payload=payload,
            reason=reason,
            saga_id=saga_id,
            died_at=timezone.now(),
        )
        for number in range(count)
    )
