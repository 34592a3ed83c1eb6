"""The client-credentials grant, as Spotify and Tidal serve it."""

from base64 import b64encode

from aiohttp import web

from bridgebeats.simulator.credentials import CLIENT_ID, CLIENT_SECRET
from bridgebeats.simulator.service import Canned, Json, MusicService, Refusal

BASIC = "Basic " + b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()


class OAuthService(MusicService):
    @property
    def _token(self) -> str:
        return f"{self.name}-token-{self.world.token_generation}"

    def authenticate(self, request: web.Request) -> None:
        if request.headers.get("Authorization") != f"Bearer {self._token}":
            raise self.refuse("unauthorized")

    async def token(self, request: web.Request) -> web.StreamResponse:
        form = await request.post()

        def answer() -> Json:
            if request.headers.get("Authorization") != BASIC:
                raise Refusal(Canned(400, {"error": "invalid_client"}))
            if form.get("grant_type") != "client_credentials":
                raise Refusal(Canned(400, {"error": "unsupported_grant_type"}))
            return {"access_token": self._token, "token_type": "Bearer", "expires_in": 3600}

        return await self.serve(request, "token", (), answer)
