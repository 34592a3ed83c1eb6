"""Runs the service on one machine, without Django.

- `environment` reads the settings, `folder` is the data folder, and `demo` gives the demo its own of both.
- `backups` saves the data folder to a file, and restores it.
- `local_servers` starts the private Redis and the simulator, each under a `watchdog`.
- `supervisor` keeps the `processes` running. `child` and `ports` wrap the operating system.
"""
