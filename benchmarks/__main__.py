"""Every figure in docs/performance.md: `python -m benchmarks [--quick] [NAME...]`."""

import argparse
import subprocess
import sys

NAMES = (
    "broker",
    "lookups",
    "idle",
    "batching",
    "firehose",
    "api",
    "pages",
    "live_pages",
    "matching",
    "prober",
    "radio",
)
NAMES += (
    "stations",
    "crowd",
    "keyless",
    "chat",
    "commands",
    "files",
    "playlists",
    "scale_out",
    "disk",
    "histories",
    "fuzz",
    "soak",
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"Only these, of: {', '.join(NAMES)}.")
parser.add_argument("--quick", action="store_true", help="Smaller inputs, to see that they run.")
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"there is no benchmark named {min(unknown)}")

failed = []
for name in options.names or NAMES:
    print(f"\n== {name}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *["--quick"] * options.quick]).returncode:
        failed.append(name)
sys.exit(f"These did not finish: {', '.join(failed)}" if failed else 0)
