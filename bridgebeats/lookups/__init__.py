"""Sagas, provider states and the catalogue.

- `asks.Ask` is what a caller wants, and `intake.begin(asks)` starts or joins a saga for each.
- `results.answers(...)` tells how sagas stand, and `waiting` waits for them.
- `calls.make_call` is a worker's side: one delivery, one provider call.
- `ladder` and `hearing` hold the rules by which a `case.Case` moves on; `docket.edit` loads and stores cases.
- `upkeep`, `dead_letters`, `corrections` and `discovery` do the rest.
"""
