"""Local stand-ins for the outside services, for the demo, tests and benchmarks."""
