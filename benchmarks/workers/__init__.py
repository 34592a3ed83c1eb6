"""What the worker processes of the benchmarks run: ours, and the peers'."""
