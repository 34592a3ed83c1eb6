from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from admin_ui.views import PAGE_SIZE, Done, Pager, action, as_number, given, page, render
from bridgebeats.lookups.dead_letters import WHY_KEPT
from bridgebeats.lookups.models import DeadLetter, Saga
from bridgebeats.monitoring import dead_letters
from bridgebeats.monitoring.dead_letters import DeadLetterAction, DeadLetterFilter
from bridgebeats.monitoring.status import MOST_COUNTED, count_some
from bridgebeats.monitoring.words import some
from bridgebeats.runtime import providers
from bridgebeats.runtime.periodic import HOUSEKEEPING

MOST_AT_ONCE = 200  # more are left to a worker, so that the page comes back promptly
LONGEST_PAYLOAD = 20_000
COMMONEST = 5


@page("lookups.view_deadletter")
def index(request: HttpRequest) -> HttpResponse:
    chosen = _filter(request, dead_letters.newest_id())
    shown = Pager(request, chosen.matching().order_by("-id").defer("payload"))
    sagas = Saga.objects.in_bulk([letter.saga_id for letter in shown.rows])
    commonest = dead_letters.commonest(COMMONEST)
    queues = [*providers.with_queues(), HOUSEKEEPING, *(queue for (queue, _), _ in commonest), chosen.queue]
    return render(
        request,
        "dead_letters",
        "Dead letters",
        page=shown,
        rows=[(letter, sagas.get(letter.saga_id)) for letter in shown.rows],
        chosen=chosen,
        queues=list(dict.fromkeys(filter(None, queues))),
        commonest=commonest,
        sample=dead_letters.SAMPLE,
        most_searched=dead_letters.MOST_SEARCHED,
    )


@page("lookups.view_deadletter")
def detail(request: HttpRequest, id: int) -> HttpResponse:
    letter = get_object_or_404(DeadLetter, id=id)
    return render(
        request,
        "dead_letter",
        f"Dead letter {id}",
        letter=letter,
        payload=letter.payload_text[:LONGEST_PAYLOAD],
        is_cut=len(letter.payload_text) > LONGEST_PAYLOAD,
        saga=Saga.objects.filter(id=letter.saga_id).first(),
    )


@action("lookups.change_deadletter")
def replay(request: HttpRequest) -> Done:
    return _settle(request, "replay")


@action("lookups.delete_deadletter")
def discard(request: HttpRequest) -> Done:
    return _settle(request, "discard")


def _settle(request: HttpRequest, verb: DeadLetterAction) -> Done:
    """The letters that the form lists or, if it has `last_id`, all that its filter matches."""
    if last_id := as_number(given(request, "last_id")):
        chosen = _filter(request, last_id)
        selected = chosen.matching()
        subject = f"Dead letters of {chosen.queue or 'every queue'}" + f" with “{chosen.words}”" * bool(
            chosen.words
        )
        if (count := count_some(selected)) > MOST_AT_ONCE:
            chosen.apply_later(verb)
            return Done(subject, f"A worker will {verb} {some(count, 'dead letter', most=MOST_COUNTED)}.")
    else:
        ids = [as_number(id) for id in request.POST.getlist("id")[:PAGE_SIZE]]
        selected, subject = DeadLetter.objects.filter(id__in=ids), f"Dead letters {', '.join(map(str, ids))}"
        count = selected.count()
    if not count:
        raise ValueError("No dead letter was selected, or they have been dealt with already.")
    settled = dead_letters.apply(selected, verb)
    kept = f" Kept {count - settled:,} {WHY_KEPT}." if settled < count else ""
    return Done(subject, f"{verb.capitalize()}ed {some(settled, 'dead letter')}.{kept}")


def _filter(request: HttpRequest, last_id: int) -> DeadLetterFilter:
    return DeadLetterFilter(given(request, "queue"), given(request, "q"), last_id)
