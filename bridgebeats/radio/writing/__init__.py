"""Turns probes into what each station is playing, and into plays."""
