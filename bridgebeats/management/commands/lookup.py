import asyncio
from collections.abc import Iterator, Sequence
from typing import Any

from django.core.management.base import CommandParser

from bridgebeats import lookups
from bridgebeats.management.base import BaseCommand, Unfinished, UsageError
from bridgebeats.management.printing import describe_result
from bridgebeats.music.inputs import identify_typed

UNFINISHED = ("partial", "pending", "failed")


class Command(BaseCommand):
    help = "Find a track or album on every service."
    offers_json = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "inputs", nargs="*", metavar="INPUT", help="A link, an ISRC, a UPC or 'Artist - Title'."
        )
        parser.add_argument(
            "--file",
            metavar="F",
            nargs="+",
            action="extend",
            help="Tables, playlists, exports or zips of them; - is standard input.",
        )
        parser.add_argument(
            "--playlist", metavar="LINK", nargs="+", action="extend", help="Every song of these playlists."
        )
        parser.add_argument(
            "--output", metavar="OUT", help="Where a file's results go: .csv, .xlsx, .jsonl, .m3u8 or .xspf."
        )
        parser.add_argument("--to", metavar="P,P", help="Ask only these providers.")
        parser.add_argument(
            "--country", metavar="CC", help="Whose catalogues to search; for a file, several: US,GB."
        )
        parser.add_argument(
            "--wait", type=float, default=30, metavar="SECONDS", help="For each input (default 30)."
        )

    def handle(self, *, inputs: list[str], **options: Any) -> None:
        files, links = options["file"] or [], options["playlist"] or []
        if (files or links) and inputs:
            raise UsageError(f"Give either inputs or {'--file' if files else '--playlist'}, not both.")
        try:
            providers = lookups.read_providers(options["to"], for_job=not inputs)
            if files or links:
                from bridgebeats.management.file_lookup import check_destination, job_of, report

                destination = check_destination(options["output"], files) if options["output"] else None
                with job_of(files, links, providers, options["country"]) as job:
                    report(self, job, destination, json=options["json"])
                return
            if "," in (options["country"] or ""):
                raise UsageError("Several countries go with --file or --playlist.")
            country = lookups.read_country_or_default(options["country"])
        except lookups.BadRequestError as error:
            raise UsageError(str(error)) from None
        if options["output"] is not None:
            raise UsageError("--output goes with --file or --playlist.")
        if not inputs:
            raise UsageError("Give a link, an ISRC, a UPC or 'Artist - Title'.")
        requests = [lookups.LookupRequest(identify_typed(text), providers, country) for text in inputs]
        unfinished = 0
        for text, answer in zip(inputs, _answers(requests, options["wait"]), strict=True):
            result = answer.shown(text.encode(errors="replace").decode())  # stray bytes arrive as surrogates
            unfinished += result["status"] in UNFINISHED
            if options["json"]:
                self.write_json(result)
            else:
                self.stdout.write(describe_result(result))
        if unfinished:
            raise Unfinished(f"No final answer for {unfinished} of {len(inputs)}. Ask again later.")


def _answers(requests: Sequence[lookups.LookupRequest], seconds: float) -> Iterator[lookups.Answer]:
    """What the catalogue can answer needs no Redis and no workers, nor the time to import them."""
    known = lookups.already_started(requests)
    if known is not None and all(answer.final for answer in known):
        yield from known
        return
    from bridgebeats.management.workers import working

    try:
        with working():
            for request, started in zip(requests, lookups.start(requests), strict=True):
                if started.final:
                    yield started
                else:
                    yield asyncio.run(lookups.wait([request], seconds, [started], grace=seconds))[0]
    except lookups.QueueFullError as error:
        raise Unfinished(str(error)) from None
