"""Reading what a stream is playing, on asyncio. No Django or Redis."""
