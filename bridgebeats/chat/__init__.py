"""The chat bots. Only the `bot` command imports them, since their libraries are large.

- `responder` decides what to answer and when, and `cards` what an answer shows.
- `discord` and `telegram` carry messages to it and its cards back. `flood` keeps to Telegram's limits.
- `service` runs the bots that have a token.
"""
