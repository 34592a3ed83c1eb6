from argparse import ArgumentParser

from benchmarks import faults

parser = ArgumentParser(prog="python -m benchmarks.faults", description=faults.__doc__)
parser.add_argument("--seed", type=int, default=1, help="another seed picks other music and other faults")
parser.add_argument("--postgres", action="store_true", help="run on PostgreSQL instead of SQLite")
parser.add_argument("--quick", action="store_true", help="a few hundred lookups, and each fault once")
faults.main(**vars(parser.parse_args()))
