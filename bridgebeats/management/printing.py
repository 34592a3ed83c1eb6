"""A result, for a person at a terminal."""

from bridgebeats.lookups import Result
from bridgebeats.music.inputs import tidy
from bridgebeats.music.services import LABELS

WIDTH = max(map(len, LABELS.values()))


def describe_result(result: Result) -> str:
    """Every line is tidied, since titles and reasons come from outside and could hold terminal controls."""
    lines = [_heading(result)]
    for name, label in LABELS.items():
        if note := _note(result, name):
            lines.append(f"  {label:<{WIDTH}}  {tidy(note)}")
    return "\n".join(lines)


def _heading(result: Result) -> str:
    if result["title"] is None:
        why = result.get("reason") or "not identified yet; ask again later"
        own = [
            name for name, one in result["providers"].items() if one.get("reason") == why and name in LABELS
        ]
        why = f"{', '.join(LABELS[name] for name in own)}: {why}" if own else why
        return f"{tidy(result['input'])[:200]}\n  {result['status'].replace('_', ' ')}: {tidy(why)}"
    details = filter(None, (result["kind"], result["isrc"] or result["upc"]))
    return tidy(f"{', '.join(result['artists'])} - {result['title']} ({', '.join(details)})")


def _note(result: Result, name: str) -> str | None:
    if link := result["links"].get(name):
        return link["url"]
    standing = result["providers"].get(name)
    if standing is None or standing.get("reason", "") == result.get("reason"):
        return None
    until = f" until {standing['retry_at']}" if "retry_at" in standing else ""
    reason = f": {standing['reason']}" if standing.get("reason") else ""
    return f"{standing['state'].replace('_', ' ')}{until}{reason}"
