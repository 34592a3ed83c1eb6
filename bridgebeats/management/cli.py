"""The `bridgebeats` command, which is `manage.py` in a checkout."""

import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import NoReturn, cast

import bridgebeats
from bridgebeats.supervisor import demo
from bridgebeats.supervisor.child import CODE_ROOT
from bridgebeats.supervisor.environment import SetupError, read_environment
from bridgebeats.supervisor.processes import require_persistent_stores

DJANGO_COMMANDS_THAT_READ_DATA = {"changepassword", "createsuperuser", "dumpdata", "loaddata", "shell"}


def main() -> None:
    sys.path.insert(0, str(CODE_ROOT))  # our `settings` and `actors` go before anyone's own of those names
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")  # whatever the locale: titles hold anything
    try:
        _run(_enter_demo_if_asked(sys.argv[1:]))
        sys.stdout.flush()
    except SetupError as error:
        _fail(str(error), status=2)
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from bridgebeats.management.base import describe_outage

        if message := describe_outage(error):
            _fail(message, status=1)
        raise


def _enter_demo_if_asked(arguments: list[str]) -> list[str]:
    """The demo's flags change the settings, so they are taken out before Django starts."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    keyless = "--keyless" in arguments[:end]
    if "--demo" in arguments[:end]:
        from bridgebeats.simulator.credentials import environment, keyless_environment

        overrides = demo.overrides(read_environment(), keyless=keyless)
        services = keyless_environment if keyless else environment
        os.environ.update({**services(overrides[demo.SIMULATOR_URL]), **overrides})
    elif keyless:
        raise SetupError("--keyless goes with --demo.")
    return [word for word in arguments[:end] if word not in ("--demo", "--keyless")] + arguments[end:]


def _run(arguments: list[str]) -> None:
    command = arguments[0] if arguments else "help"
    if command == "--version":
        print("bridgebeats", bridgebeats.__version__)
        return
    if not {"-h", "--help"} & set(arguments):
        require_persistent_stores(command, read_environment())

    _set_up_django()
    from django.core.management import execute_from_command_line, get_commands

    if command in ("help", "-h", "--help") and len(arguments) < 2:
        print(_overview())
        return
    if command not in (*get_commands(), "help"):
        _fail(f"There is no command {command!r}. `{_program()} help` lists them.", status=2)
    if command in DJANGO_COMMANDS_THAT_READ_DATA:
        from bridgebeats.management.base import migrate_if_needed

        migrate_if_needed()
    execute_from_command_line([_program(), *arguments])


def _set_up_django() -> None:
    # Start-up makes many objects and little garbage, so collecting would waste a quarter of its time.
    gc.disable()
    import django

    django.setup()
    gc.freeze()
    gc.enable()


def _overview() -> str:
    names = sorted(file.stem for file in Path(__file__).with_name("commands").glob("[a-z]*.py"))
    summaries = {name: import_module(f"{__package__}.commands.{name}").Command.help for name in names}
    return "\n".join(
        [
            f"usage: {_program()} COMMAND [--help]\n",
            *(f"  {name:<12}{summary.splitlines()[0]}" for name, summary in summaries.items() if summary),
            "\nDjango's own commands, such as changepassword and dumpdata, work too.",
        ]
    )


def _program() -> str:
    return "manage.py" if sys.argv[0].endswith("manage.py") else "bridgebeats"


def _fail(message: str, *, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
