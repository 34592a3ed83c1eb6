"""What became of a job's rows, for a person at a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from bridgebeats.jobs.models import Job
from bridgebeats.jobs.outcomes import Counts, counts_of, has_failed, outcome_of, reasons_of, tally_of
from bridgebeats.jobs.output import Answered, name_in
from bridgebeats.monitoring.words import some
from bridgebeats.music.inputs import tidy
from bridgebeats.music.services import LABELS

MOST_NAMED = 20


class JobSummary:
    """Is shown each row as it goes by."""

    def __init__(self, job: Job) -> None:
        self.failed = 0
        self._job = job
        self._rows: Counter[str] = Counter()
        self._tallies: dict[str, Counter[str]] = defaultdict(Counter)
        self._missed = 0
        self._named: list[str] = []

    def add(self, row: Answered) -> None:
        result, services = row.result, self._job.providers
        self._rows[result["country"]] += 1
        self._tallies[result["country"]].update(tally_of([result], services))
        self.failed += has_failed(result)
        if any(outcome_of(result, name) != "found" for name in services):
            self._missed += 1
            if self._missed <= MOST_NAMED:
                self._named += self._describe(row)

    def lines(self) -> Iterator[str]:
        if self._missed:
            first = f", of which the first {MOST_NAMED} are" if self._missed > MOST_NAMED else ""
            yield f"{some(self._missed, 'row')} without every link{first}:"
            yield from self._named
        yield f"Of {some(self._rows.total(), 'row')}:"
        for country, tally in self._tallies.items():
            for name, counts in counts_of(tally, self._job.providers, self._rows[country]).items():
                yield f"  {LABELS[name]}{self._in(country)}: {_in_words(counts)}"

    def _describe(self, row: Answered) -> Iterator[str]:
        result, name = row.result, name_in(row.read(), row.result)
        yield f"  {self._rows.total()}. {name[:200]}{self._in(result['country'])}"
        for service, reason in reasons_of(result):
            yield "       " + tidy(f"{LABELS.get(service, service)}: {reason}" if service else reason)

    def _in(self, country: str) -> str:
        return f" in {country}" if self._job.countries else ""


def _in_words(counts: Counts) -> str:
    doubtful = f" ({counts.doubtful:,} doubtful)" if counts.doubtful else ""
    rest = {"unfinished": counts.unfinished, "unsupported": counts.unsupported}
    more = "".join(f", {count:,} {word}" for word, count in rest.items() if count)
    return f"{counts.found:,} found{doubtful}, {counts.missing:,} missing, {counts.failed:,} failed{more}"
