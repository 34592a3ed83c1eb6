"""Asks a fresh installation, with no faults, what the run was asked (G13)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from random import Random

import orjson

from benchmarks.faults.evidence import Verdict
from benchmarks.faults.stack import SETTINGS
from bridgebeats.simulator.client import SimulatorClient
from tests.fixtures.service import Service


def sample(answers: Iterable[Verdict], size: int, draw: Random) -> list[Verdict]:
    """Answers in which no provider failed. Each is about other music, so none is history to the next."""
    whole = (one for one in answers if one.status in ("complete", "not_found") and not one.failed)
    by_music = {(one.question.music.kind, one.question.music.index): one for one in whole}
    return draw.sample(list(by_music.values()), min(size, len(by_music)))


def ask_again(answers: Iterable[Verdict], simulator: SimulatorClient) -> Iterator[tuple[Verdict, Verdict]]:
    """Each answer, with the fresh installation's."""
    by_providers = defaultdict(list)
    for answer in answers:
        by_providers[answer.to].append(answer)
    simulator.clear()
    with Service(simulator.environment() | SETTINGS) as service:
        for to, some in by_providers.items():
            inputs = "\n".join(one.question.text for one in some)
            ran = service.run(
                "lookup", "--json", "--file", "-", "--to", ",".join(to), input=inputs, timeout=900
            )
            for ours, line in zip(some, ran.stdout.splitlines(), strict=True):
                yield ours, Verdict.of("fresh answer", ours.question, orjson.loads(line))
