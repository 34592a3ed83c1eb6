"""One run: load and faults together, then quiet, then the checks."""

import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.faults import checks, evidence, fresh
from benchmarks.faults.load import Load
from benchmarks.faults.mishaps import WORKERS, Saboteur, plan
from benchmarks.faults.scale import FULL, QUICK, Scale
from benchmarks.faults.stack import Stack, running
from benchmarks.faults.truth import catalogue_for
from bridgebeats.simulator.catalogue import Catalogue

EXAMPLES = 5  # shown of each broken guarantee


@dataclass(frozen=True)
class Report:
    figures: dict[str, str]
    breaches: dict[str, list[str]]
    """By guarantee."""

    @property
    def held(self) -> bool:
        return not any(self.breaches.values())

    def __str__(self) -> str:
        lines = [f"{name}: {figure}" for name, figure in self.figures.items()]
        for guarantee, breaches in self.breaches.items():
            lines.append(f"{'BROKEN' if breaches else 'held':<7}{guarantee}")
            lines += [f"         {breach}" for breach in breaches[:EXAMPLES]]
            if len(breaches) > EXAMPLES:
                lines.append(f"         and {len(breaches) - EXAMPLES:,} more")
        return "\n".join(lines)


def main(quick: bool, seed: int = 1, postgres: bool = False) -> None:
    print(f"Fault run on {'PostgreSQL' if postgres else 'SQLite'}, seed {seed}", flush=True)
    report = run(QUICK if quick else FULL, seed, postgres=postgres)
    print(report)
    if not report.held:
        raise SystemExit(1)


def run(scale: Scale, seed: int, *, postgres: bool) -> Report:
    catalogue, draw = catalogue_for(seed), Random(seed)
    with running(scale, catalogue, postgres=postgres) as stack:
        load = Load(stack, scale, catalogue, draw)
        saboteur = Saboteur(stack, scale, load)
        mishaps, start = plan(scale, draw, postgres=postgres), time.monotonic()
        with ThreadPoolExecutor() as pool:
            parts = [pool.submit(part) for part in load.parts()]
            saboteur.carry_out(mishaps)
            while wait(parts, timeout=0.5).not_done:
                saboteur.revive()
        for part in parts:
            part.result()
        loaded = time.monotonic()
        work = _drain(stack, load, saboteur, loaded + scale.patience)
        times = f"{loaded - start:.0f} s of load and faults, {time.monotonic() - loaded:.0f} s to drain"
        accepted = list(load.final_answers())
        report = _judge(stack, catalogue, load, saboteur, accepted, work)
        compared = fresh.sample(accepted, scale.compared, draw)
        report.figures["Compared with a fresh installation"] = f"{len(compared):,} answers"
        report.breaches["history changes no answer"] = checks.shaped_by_history(
            fresh.ask_again(compared, stack.simulator)
        )
        report.figures["Time"] = times
        if not report.held:
            report.figures["Logs"] = str(_keep_logs(stack))
        return report


def _drain(stack: Stack, load: Load, saboteur: Saboteur, deadline: float) -> dict[str, int]:
    """Waits for a moment with nothing to do. Gives the work that Redis still holds if none comes."""
    stack.processes.pop("prober").kill()
    redis, askers = stack.service.redis.client(), (*WORKERS, "firehose")
    while time.monotonic() < deadline:
        saboteur.revive()
        if not (_open_lookups(stack) or load.unfinished_jobs() or evidence.work_in(redis)):
            # The firehose and the radio can start a lookup at any time, which the checks would find open.
            for name in askers:
                stack.processes[name].kill()
            if not _open_lookups(stack):
                return {}
            for name in askers:
                stack.start(name)
        time.sleep(0.25)
    return evidence.work_in(redis)


def _open_lookups(stack: Stack) -> int:
    rows = ("lookups_saga WHERE status = 'open'", "firehose_sharedlink WHERE saga_id != ''")
    return sum(evidence.count(stack.database_url, some) for some in rows)


def _judge(
    stack: Stack,
    catalogue: Catalogue,
    load: Load,
    saboteur: Saboteur,
    accepted: list[evidence.Verdict],
    work: dict[str, int],
) -> Report:
    database, simulator = stack.database_url, stack.simulator
    stored = list(evidence.stored_lookups(database, catalogue))
    everything = [*load.answers, *accepted, *stored]
    plays, shares, throttles = evidence.plays(database), evidence.counted_shares(database), saboteur.throttles
    places = Counter(one.where for one in everything)
    figures = {
        "Faults": f"{saboteur.done.total()} ({_listed(saboteur.done)})",
        "Accepted": f"{places['lookup']:,} lookups and {places['job row']:,} job rows",
        "  ended": _listed(Counter(one.status for one in accepted)),
        "  with a provider that failed": f"{sum(one.failed for one in accepted):,}",
        "Firehose": f"{len(load.links):,} links posted, {shares:,} shares counted",
        "Radio": f"{len(plays):,} plays",
        "Stored": f"{len(stored):,} lookups, {places['discovery']:,} of them for the firehose and the radio",
        "Links checked": f"{sum(len(one.links) for one in everything):,}",
        "  to a lookalike, where the recording is not listed": f"{checks.lookalikes(everything):,}",
        "Provider calls": f"{simulator.calls():,}, and {len(throttles)} throttles watched",
        "Dead letters": f"{evidence.count(database, 'lookups_deadletter'):,}",
        "Processes that ended by themselves": _listed(Counter(stack.died)) or "none",
    }
    breaches = {
        "every accepted lookup is final": checks.unfinished([*accepted, *stored]),
        "no wrong link": checks.wrong_links(everything),
        "no error is stored or shown as not found": checks.false_misses(everything),
        "no play is doubled": checks.doubled_plays(plays),
        "no share is doubled": checks.doubled_shares(shares, len(load.links)),
        "no rate limit is broken": checks.broken_limits(simulator.command("counts")["violations"]),
        "Retry-After is obeyed": checks.ignored_throttles(throttles),
        "nothing is left in Redis": checks.left_in_redis(work),
        "every refusal is a clear one": checks.server_errors(load.statuses),
    }
    return Report(figures, breaches)


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


def _keep_logs(stack: Stack) -> Path:
    folder = Path(tempfile.mkdtemp(prefix="bridgebeats-faults-"))
    for process in stack.service.processes:
        shutil.copy(process.log, folder)
    return folder
