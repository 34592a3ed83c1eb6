"""How the service is doing, for the console, `status` and `/metrics` alike.

- `status` collects the figures, `queues` explains why work waits, and `health` says what is wrong.
- `latency` counts lookups as they finish, and `history` keeps samples for the charts.
- `prometheus` gives the same figures as metrics, for the rules in `alerts.yml`.
- `dead_letters` selects dead letters for the console, and `words` formats times and amounts.
- `logs` formats log lines and keeps secrets out of them.
"""
