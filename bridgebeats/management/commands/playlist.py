import webbrowser
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path, PurePath
from threading import Thread
from typing import Any

from django.core.management.base import CommandParser

from bridgebeats.jobs import copying
from bridgebeats.jobs.models import Job
from bridgebeats.jobs.results import results_of
from bridgebeats.management.base import BaseCommand, Unfinished, UsageError
from bridgebeats.management.file_lookup import job_of, watch
from bridgebeats.monitoring.words import some
from bridgebeats.music.inputs import identify
from bridgebeats.music.playlist_links import PlaylistLink
from bridgebeats.music.services import LABELS
from bridgebeats.providers.accounts import ACCOUNTS, Account
from bridgebeats.providers.base import Provider, ProviderError
from bridgebeats.providers.sign_in import SignIn
from bridgebeats.runtime import providers
from bridgebeats.runtime.paced_calls import PacedCalls

PORT = 8898
LONGEST_PAUSE = 300  # seconds


class Command(BaseCommand):
    help = "Copy playlists from a file or a link to your Spotify or Tidal account."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("action", choices=["copy"])
        parser.add_argument("sources", nargs="+", metavar="SOURCE", help="Files, or links to playlists.")
        parser.add_argument("--to", required=True, choices=list(ACCOUNTS), type=str.lower)
        parser.add_argument("--country", metavar="CC", help="The country of your account.")
        parser.add_argument("--name", help="For songs that name no playlist (default: the file's name).")
        parser.add_argument("--dry-run", action="store_true", help="Only show what was found.")
        parser.add_argument("--yes", action="store_true", help="Do not ask before copying.")
        parser.add_argument("--no-browser", action="store_true", help="Only print the address to sign in at.")
        parser.add_argument("--port", type=int, help=f"Of the app's redirect address (default {PORT}).")

    def handle(self, *, sources: list[str], to: str, **options: Any) -> None:
        provider = providers.music_services().get(to)
        if not (provider and provider.credentials):
            variables = f"{to.upper()}_CLIENT_ID and {to.upper()}_CLIENT_SECRET"
            raise UsageError(f"Copying to {LABELS[to]} needs {variables}, and {to} among the providers.")
        links = [it for it in sources if identify(it).provider and not Path(it).exists()]
        files = [it for it in sources if it not in links]
        with ExitStack() as stack:
            # The port is taken first, since the lookups may run for an hour.
            sign_in = None if options["dry_run"] else stack.enter_context(_listen(options))
            job = stack.enter_context(job_of(files, links, [to], options["country"]))
            selection = self._select(job, to, options["name"] or PurePath(files[0] if files else "").stem)
            if sign_in and selection.playlists:
                try:
                    self._copy(self._account(provider, sign_in, options), to, selection, yes=options["yes"])
                except ProviderError as error:
                    raise Unfinished(f"Stopped: {error}. Run it again: nothing is added twice.") from None
        if selection.failed:
            raise Unfinished(
                f"No final answer for {some(selection.failed, 'song')}. Run it again to add them."
            )

    def _select(self, job: Job, to: str, default_name: str) -> copying.Selection:
        if job.countries:
            raise UsageError("An account has one country. Name it with --country.")
        deque(watch(job), maxlen=0)
        if job.status in (Job.Status.INTERRUPTED, Job.Status.CANCELLED):
            raise Unfinished("The lookups did not finish, so nothing was copied. Run it again to carry on.")
        selection = copying.select(results_of(job), to, default_name)
        self._list("Left out:", selection.left_out)
        self._list("Doubtful matches, to check:", selection.doubtful)
        found = [f"{name}: {some(len(songs), 'song')}" for name, songs in selection.playlists.items()]
        self._list(f"Found on {LABELS[to]}:", found or ["nothing"])
        return selection

    def _account(self, provider: Provider, sign_in: SignIn, options: dict[str, Any]) -> Account:
        def visit(url: str) -> None:
            self.stdout.write(f"Sign in to {provider.label} at:\n  {url}")
            self.stdout.write(f"Your app must list the redirect address {sign_in.redirect_uri}")
            self.stdout.flush()
            if not options["no_browser"]:
                browse = _consent_in_demo if options["demo"] else webbrowser.open
                Thread(target=browse, args=(url,), daemon=True).start()

        account = ACCOUNTS[provider.name]
        token = sign_in.token(provider, account.scopes, visit)
        return account(provider, token, PacedCalls(provider.name, LONGEST_PAUSE))

    def _copy(self, account: Account, to: str, selection: copying.Selection, *, yes: bool) -> None:
        copies = [copy for copy in copying.plan(account, selection) if copy.count]
        if not copies:
            self.stdout.write("Every song that was found is there already.")
            return
        self._list(f"In your {account.label} account, this will:", [_describe(copy) for copy in copies])
        if not (yes or _agrees()):
            raise Unfinished("Nothing was changed. Answer y, or give --yes, to copy.")
        for copy in copies:
            refused = copy.make(account)
            url = PlaylistLink(to, copy.id or "").url
            self.stdout.write(f"{copy.name}: added {some(copy.count - len(refused), 'song')} to {url}")
            self._list(f"Left out, as {account.label} would not take them:", [song.name for song in refused])

    def _list(self, heading: str, lines: Sequence[str]) -> None:
        if lines:
            self.stdout.write("\n  ".join([heading, *lines]))
        self.stdout.flush()


def _listen(options: dict[str, Any]) -> SignIn:
    default = 0 if options["demo"] else PORT
    port = default if options["port"] is None else options["port"]
    try:
        return SignIn(port)
    except (OSError, OverflowError) as error:
        raise UsageError(f"Cannot listen on port {port} for the sign-in ({error}). Give --port.") from None


def _consent_in_demo(url: str) -> None:
    """The simulator's user agrees at once, so no browser is needed."""
    import requests

    with requests.Session() as session:
        session.trust_env = False
        session.get(url, timeout=30)


def _describe(copy: copying.Copy) -> str:
    songs = some(copy.count, "song")
    if copy.id:
        return f"add {songs} to {copy.name}, which has {len(copy.items):,}"
    return f"create {copy.name}, off your public profile, with {songs}"


def _agrees() -> bool:
    try:
        return input("Go ahead? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False
