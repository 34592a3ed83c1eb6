import sys
from typing import Any

from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.music.matching.cases import Case, CaseError, read_cases


class Command(BaseCommand):
    help = "Choose the right candidate for each source in a JSON Lines file, without asking any service."
    needs_database = False
    offers_json = True

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", metavar="FILE", help="One {id, kind, source, candidates} a line; - is standard input."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        name, unread = options["file"], 0
        try:
            piped = name == "-"
            with open(sys.stdin.fileno() if piped else name, encoding="utf-8", closefd=not piped) as file:
                for case in read_cases(file):
                    unread += isinstance(case, CaseError)
                    self._print(case, as_json=options["json"])
        except UnicodeDecodeError:
            raise UsageError(f"{name} is not UTF-8 text: save it as UTF-8") from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise UsageError(f"cannot read {name}: {error.strerror}") from None
        if unread:
            raise UsageError(f"{unread} of the lines in {name} could not be read")

    def _print(self, case: Case | CaseError, *, as_json: bool) -> None:
        if isinstance(case, CaseError):
            self.stderr.write(str(case))
            if as_json:
                unread = {"reasons": [str(case)], "codes": ["unreadable"]}
                self.write_json({"id": None, "match": None, "confidence": 0.0, **unread})
            return
        chosen, decision = case.decide()
        if as_json:
            self.write_json(
                {
                    "id": case.id,
                    "match": chosen,
                    "confidence": decision.confidence,
                    "reasons": decision.reasons,
                    "codes": decision.codes,
                }
            )
        else:
            outcome = "no match" if chosen is None else f"{chosen} ({decision.confidence:.2f})"
            line = f"{case.id}: {outcome}: {', '.join(decision.reasons)}"
            self.stdout.write("".join(filter(str.isprintable, line)))
