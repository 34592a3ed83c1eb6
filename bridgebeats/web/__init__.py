"""The HTTP API and the public pages.

Routes
- `urls` is the table of pages and other plain routes; `api` is the table of API routers.
- A `def` view runs in a thread, behind all of Django's middleware.
- An `async def` view, in either table, runs on the event loop (`server.on_loop`) and holds no thread as it
  waits. It gets the security headers and the host check, but no session, and it is cancelled if its caller
  leaves. It reaches SQL through `await db.in_thread(...)`. For server-sent events it returns
  `events.event_stream(an async iterator of bytes)`.

Access
- `access.admit(request, scope)`, or `await access.aadmit(...)`, lets a caller in or raises. It returns who is
  calling: `key:ID`, `staff:ID` or `anonymous:ADDRESS`.
- An API router says `auth=Needs(scope)`, an async operation `auth=AsyncNeeds(scope)` (see `api.auth`);
  `caller_of(request)` gives that string.
- `keys` makes and revokes `models.ApiKey`s, and `limits` counts requests.

Errors
- Raise `errors.Refusal(status, detail)` anywhere. It becomes JSON under the API and a styled page elsewhere,
  as do a store's outage, `BadRequestError`, `QueueFullError` and `Http404`.

Pages extend `web/base.html`, whose blocks are `title`, `head` and `content`. The classes that any page may
use are in `static/web/site.css`. Scripts must be files: the content security policy forbids inline ones.
"""
