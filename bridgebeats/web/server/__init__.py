"""The ASGI application: `front` sends each request either to a thread or to `on_loop`."""
