"""How the service is doing, for the console, `status` and `/metrics` alike.

- `status` takes one look at everything, `queues` puts each queue into words and `findings` judges the whole.
- `latency` counts lookups as they finish, and `history` keeps samples for the charts.
- `prometheus` gives the same figures as metrics, for the rules in `alerts.yml`.
- `logs` formats log lines and keeps secrets out of them.
"""
