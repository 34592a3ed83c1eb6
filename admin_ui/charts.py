"""Line charts, worked out here and drawn as SVG by `console/chart.html`."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from bridgebeats.monitoring import latency
from bridgebeats.monitoring.history import Interval, Window
from bridgebeats.monitoring.queues import QueueReport
from bridgebeats.monitoring.words import amount, span
from bridgebeats.queueing.lanes import Lane

Series = Mapping[str, Sequence[float | None]]
"""For each label, one value an interval. None leaves a gap."""

HEIGHT = WIDTH = 100  # the drawing is stretched to fit its box
TIME_TICKS = (0.01, 0.1, 1, 10, 60, 600, 3600, 21_600, 86_400, 259_200)


@dataclass(frozen=True, slots=True)
class Line:
    label: str
    colour: int
    path: str
    latest: str


@dataclass(frozen=True, slots=True)
class Chart:
    title: str
    lines: list[Line]
    ticks: list[tuple[str, str]]
    """Each with its distance from the top, in percent."""
    window: Window


@dataclass(frozen=True, slots=True)
class Scale:
    ticks: Sequence[float]
    say: Callable[[float], str]
    bend: Callable[[float], float] = float

    @classmethod
    def of_amounts(cls, values: Sequence[float]) -> "Scale":
        highest = max([2, *values])
        power = 10 ** math.floor(math.log10(highest))
        top = next(power * step for step in (1, 2, 4, 6, 8, 10) if power * step >= highest)
        return cls((0, top / 2, top), amount)

    @classmethod
    def of_times(cls, values: Sequence[float]) -> "Scale":
        """Logarithmic, because one lane takes a moment and another a day."""
        low = max((tick for tick in TIME_TICKS if tick < min([1, *values])), default=TIME_TICKS[0])
        high = min((tick for tick in TIME_TICKS if tick >= max([1, *values])), default=TIME_TICKS[-1])
        return cls([tick for tick in TIME_TICKS if low <= tick <= high], span, math.log)

    def y(self, value: float) -> str:
        low, high = self.ticks[0], self.ticks[-1]
        share = (self.bend(min(max(value, low), high)) - self.bend(low)) / (self.bend(high) - self.bend(low))
        return f"{HEIGHT * (1 - share):.1f}"


def charts_of(intervals: Sequence[Interval], window: Window, providers: Sequence[QueueReport]) -> list[Chart]:
    start = time.time() - window.seconds
    intervals = [one for one in intervals if one.end >= start]
    xs = [f"{WIDTH * (one.end - start) / window.seconds:.1f}" for one in intervals]

    def chart(title: str, series: Series, scale_for: Callable[[Sequence[float]], Scale]) -> Chart:
        scale = scale_for([value for values in series.values() for value in values if value])
        lines = [
            _line(label, colour, xs, values, scale)
            for colour, (label, values) in enumerate(series.items())
            if any(values)
        ]
        return Chart(title, lines, [(scale.say(tick), scale.y(tick)) for tick in scale.ticks], window)

    finished = {lane.value: [one.per_minute(f"finished:{lane}") for one in intervals] for lane in Lane}
    times = {
        lane.value: [latency.quantile(latency.buckets_of(one.counts, lane), 0.95) for one in intervals]
        for lane in Lane
    }
    calls = {q.label: [one.per_minute(f"calls:{q.name}") for one in intervals] for q in providers}
    waiting = {q.label: [one.waiting.get(q.name, 0) for one in intervals] for q in providers}
    return [
        chart("Lookups finished a minute", finished, Scale.of_amounts),
        chart("Time to finish, 95th percentile", times, Scale.of_times),
        chart("Provider calls a minute", calls, Scale.of_amounts),
        chart("Messages waiting", waiting, Scale.of_amounts),
    ]


def _line(label: str, colour: int, xs: Sequence[str], values: Sequence[float | None], scale: Scale) -> Line:
    """A stretch starts with a stroke of no length, so that a lone value shows as a dot."""
    moves = [
        f"M{x} {scale.y(value)}h0" if before is None else f"L{x} {scale.y(value)}"
        for x, value, before in zip(xs, values, [None, *values], strict=False)
        if value is not None
    ]
    latest = next(value for value in reversed(values) if value is not None)
    return Line(label, colour, "".join(moves), scale.say(latest))
