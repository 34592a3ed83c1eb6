"""`python -m bridgebeats.simulator`, which needs no Django."""

from argparse import ArgumentParser

from bridgebeats.simulator.cli import add_arguments, run

if __name__ == "__main__":
    parser = ArgumentParser(
        prog="python -m bridgebeats.simulator", description="Simulate the music services."
    )
    add_arguments(parser)
    run(parser.parse_args())
