"""The HTTP API and the public pages.

Routes
- `urls` is the table of pages and other plain routes; `api` is the table of API routers.
- Django serves a route in a thread, unless it is one of `urls.EVENT_LOOP_ROUTES`.
- Those are async views that `server` runs on the event loop, behind the same middleware. One holds no thread
  as it waits, and is cancelled if its caller leaves. It reads SQL through `await db.in_thread(...)`, and
  writes through `await db.in_writer_thread(...)`.
- A plain view's streamed response is made a chunk at a time, in any thread: hold no cursor across a yield.
- A view that sends server-sent events returns `responses.event_stream(...)`, and must be on that list.

Access
- `@access.requires(scope)` guards any view; `api.base.new_router` puts it on every route of a router.
  `access.caller_of(request)` then says who is calling.
- `keys` makes and revokes `models.ApiKey`s, and `limits` counts requests.

Errors
- Raise `errors.HttpError(status, detail)` anywhere. It becomes JSON under the API and a styled page
  elsewhere, as do a store's outage, `BadRequestError`, `QueueFullError` and `Http404`.

Pages extend `web/base.html`, whose blocks are `title`, `head` and `content`. The classes that any page may
use are in `static/web/site.css`. Scripts must be files: the content security policy forbids inline ones.
"""
