"""Playlists, and the one user who signs in to Spotify and Tidal to make some."""

import secrets
from base64 import urlsafe_b64encode
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from typing import ClassVar, TypeVar
from urllib.parse import urlencode, urlsplit

from aiohttp import web
from pydantic import BaseModel, ConfigDict, ValidationError

from bridgebeats.simulator.credentials import CLIENT_ID
from bridgebeats.simulator.service import Canned, Json, OAuthService, Refusal
from bridgebeats.simulator.world import USER, Playlist, World


class Body(BaseModel):
    """A request's JSON, which may hold nothing that the service's specification lacks."""

    model_config = ConfigDict(extra="forbid", strict=True)


B = TypeVar("B", bound=Body)


class AccountService(OAuthService):
    """With the authorization-code grant and PKCE. The user agrees to whatever is asked properly."""

    scopes: ClassVar[Sequence[str]]

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._codes: dict[str, Mapping[str, str]] = {}
        self._refresh_tokens: dict[str, str] = {}
        self._user_tokens: dict[str, tuple[int, str]] = {}

    async def authorize(self, request: web.Request) -> web.StreamResponse:
        query = request.query
        redirect = urlsplit(query.get("redirect_uri", ""))
        if query.get("client_id") != CLIENT_ID or redirect.hostname != "127.0.0.1":
            raise Refusal(Canned(400, "INVALID_CLIENT: Invalid redirect URI", "text/plain"))
        if (query.get("response_type"), query.get("code_challenge_method")) != ("code", "S256"):
            outcome = {"error": "invalid_request"}
        elif not set(query.get("scope", "").split()) <= set(self.scopes):
            outcome = {"error": "invalid_scope"}
        else:
            outcome = {"code": secrets.token_urlsafe()}
            self._codes[outcome["code"]] = dict(query)
        raise web.HTTPFound(f"{redirect.geturl()}?{urlencode({**outcome, 'state': query.get('state', '')})}")

    async def token(self, request: web.Request) -> web.StreamResponse:
        form = {name: str(value) for name, value in (await request.post()).items()}
        if form.get("grant_type") not in ("authorization_code", "refresh_token"):
            return await super().token(request)

        def answer() -> Json:
            if (scope := self._redeem(form)) is None or form.get("client_id") != CLIENT_ID:
                raise Refusal(Canned(400, {"error": "invalid_grant"}))
            access, refresh = (f"user-token-{secrets.token_hex()}" for _ in range(2))
            self._user_tokens[f"Bearer {access}"] = self.world.token_generation, scope
            self._refresh_tokens[refresh] = scope
            return {"access_token": access, "refresh_token": refresh, "expires_in": 3600, "scope": scope}

        return await self.serve(request, "token", (), answer)

    def _redeem(self, form: Mapping[str, str]) -> str | None:
        """The scope of a code or a refresh token. Each works once."""
        if form["grant_type"] == "refresh_token":
            return self._refresh_tokens.pop(form.get("refresh_token", ""), None)
        asked, verifier = self._codes.pop(form.get("code", ""), {}), form.get("code_verifier", "")
        challenge = urlsafe_b64encode(sha256(verifier.encode()).digest()).decode().rstrip("=")
        proven = 43 <= len(verifier) <= 128 and challenge == asked.get("code_challenge")
        return (
            asked.get("scope", "") if proven and form.get("redirect_uri") == asked["redirect_uri"] else None
        )

    def granted(self, request: web.Request) -> list[str] | None:
        """None without a user's valid token."""
        generation, scope = self._user_tokens.get(request.headers.get("Authorization", ""), (None, ""))
        return scope.split() if generation == self.world.token_generation else None

    def authenticate(self, request: web.Request) -> None:
        if self.granted(request) is None:
            super().authenticate(request)

    def require(self, request: web.Request, scope: str) -> None:
        if scope not in (self.granted(request) or ()):
            raise self.refuse("forbidden")

    def own_playlist(self, request: web.Request) -> Playlist:
        playlist = self.playlist_named(request.match_info["id"])
        if playlist.owner != USER:
            raise self.refuse("forbidden")
        return playlist

    async def write(
        self, request: web.Request, operation: str, model: type[B], answer: Callable[[B], Json]
    ) -> web.StreamResponse:
        text = await request.read()

        def checked() -> Json:
            if request.content_type != self.content_type:
                raise Refusal(Canned(415, "Unsupported Media Type", "text/plain"))
            try:
                return answer(model.model_validate_json(text))
            except ValidationError:
                raise self.refuse("bad_request") from None

        return await self.serve(request, operation, (), checked, status=201)
