import os
import secrets
import sys
import time
from typing import Any, BinaryIO

import redis
from django.conf import settings
from django.core.management.base import CommandParser

from bridgebeats.management.base import BaseCommand, UsageError
from bridgebeats.management.commands.release import USERNAME, create_admin
from bridgebeats.runtime.providers import music_services
from bridgebeats.supervisor import local_servers, ports, processes
from bridgebeats.supervisor.child import python_module
from bridgebeats.supervisor.demo import FLAGS
from bridgebeats.supervisor.folder import DataFolder


class Command(BaseCommand):
    help = "Run the whole service on this machine."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--firehose", action="store_true", help="Also read the Bluesky firehose.")
        parser.add_argument(
            "--host",
            default=ports.LOOPBACK,
            type=lambda text: text.strip(" []"),
            metavar="ADDRESS",
            help="Listen there instead of on 127.0.0.1. 0.0.0.0 is every address of this machine.",
        )

    def handle(self, *, demo: bool, firehose: bool, host: str, **options: Any) -> None:
        with lock_folder() as held:
            check_machine(host)
            self.introduce(host, demo=demo)
            names = processes.ALWAYS + (processes.ON_REQUEST if demo or firehose else ())
            names += (processes.BOT,) if settings.BOT_TOKENS else ()
            command = python_module("bridgebeats.supervisor.supervisor", host, str(settings.PORT), *names)
            os.set_inheritable(held.fileno(), True)
            allowed = f"{settings.ENVIRONMENT.get('ALLOWED_HOSTS', '')} {ports.in_url(host)}"
            os.execve(command[0], command, os.environ | {processes.UNDER_UP: "1", "ALLOWED_HOSTS": allowed})

    def introduce(self, host: str, *, demo: bool) -> None:
        address = f"http://{ports.in_url(ports.reached_at(host))}:{settings.PORT}"
        flags = f" {settings.ENVIRONMENT[FLAGS]}" if demo else ""
        self.stdout.write(f"Starting {'the demo' if demo else 'BridgeBeats'} on {address}/")
        self.stdout.write(f"  Data folder: {settings.DATA_DIR}")
        self.stdout.write(f"  Console:     {address}/admin/")
        chosen = settings.ENVIRONMENT.get("BRIDGEBEATS_ADMIN_PASSWORD")
        password = chosen or secrets.token_urlsafe(12)
        if create_admin(password) and not chosen:
            self.stdout.write(f"  User:        {USERNAME}")
            self.stdout.write(f"  Password:    {password}")
            self.stdout.write(f"  Shown only now. `changepassword {USERNAME}{flags}` sets another.")
        if host in ports.EVERY_INTERFACE and not (
            settings.BASE_URL or "ALLOWED_HOSTS" in settings.ENVIRONMENT
        ):
            self.stdout.write(
                "  For other machines to reach it, set BRIDGEBEATS_BASE_URL to the address they use."
            )
        for provider in music_services().values():
            if provider.advice:
                self.stdout.write(f"  {provider.advice}")
        sys.stdout.flush()


def lock_folder() -> BinaryIO:
    lock = DataFolder(settings.DATA_DIR).lock("up")
    for _ in range(10):  # other commands take the lock for an instant, to see whether it is free
        if held := lock.try_acquire():
            return held
        time.sleep(0.02)
    raise UsageError(
        f"BridgeBeats is already running on {settings.DATA_DIR}. "
        "Stop it first, or set BRIDGEBEATS_DATA_DIR and PORT to run a second one."
    )


def check_machine(host: str) -> None:
    if reason := ports.why_unusable(0, host):
        raise UsageError(
            f"Cannot listen on {host!r}: {reason}. --host takes an address of this machine, with no port."
        )
    if reason := ports.why_unusable(settings.PORT, host):
        raise UsageError(f"Cannot listen on port {settings.PORT}: {reason}. Set PORT to another.")
    if "REDIS_URL" not in settings.ENVIRONMENT:
        local_servers.require_redis_program()
    elif settings.REDIS_URL.startswith(local_servers.IN_MEMORY_URL):
        raise UsageError("The service's processes cannot share a Redis in memory. Unset REDIS_URL.")
    else:
        redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=5, socket_timeout=5).ping()
