"""The route in OpenAPI's terms. It is a plain Django view, so django-ninja cannot describe it."""

from typing import Any, Literal, NotRequired

from pydantic import TypeAdapter
from typing_extensions import TypedDict


class OdesliEntity(TypedDict):
    id: str
    type: Literal["song", "album"]
    title: str
    artistName: str
    thumbnailUrl: NotRequired[str]
    thumbnailWidth: NotRequired[int]
    thumbnailHeight: NotRequired[int]
    apiProvider: str
    platforms: list[str]


class OdesliLink(TypedDict):
    country: str
    url: str
    entityUniqueId: str
    nativeAppUriMobile: NotRequired[str]
    nativeAppUriDesktop: NotRequired[str]


class OdesliAnswer(TypedDict):
    entityUniqueId: str
    userCountry: str
    pageUrl: str
    entitiesByUniqueId: dict[str, OdesliEntity]
    linksByPlatform: dict[str, OdesliLink]


class OdesliProblem(TypedDict):
    statusCode: int
    code: str
    detail: str


_PARAMETERS = {
    "url": ("string", "A link to a song or an album, an ISRC, a UPC or `Artist - Title`."),
    "platform": ("string", "With `type` and `id`, in place of `url`. Also `isrc` or `upc`."),
    "type": ("string", "`song` or `album`."),
    "id": ("string", "The id on that platform."),
    "userCountry": ("string", "Two letters. `US` by default."),
    "songIfSingle": ("boolean", "Treats a one-track album as its song."),
    "wait": ("number", "Seconds to wait for providers."),
}


def schemas() -> dict[str, Any]:
    either: TypeAdapter[Any] = TypeAdapter(OdesliAnswer | OdesliProblem)
    return dict(either.json_schema(ref_template="#/components/schemas/{model}")["$defs"])


def operation() -> dict[str, Any]:
    problem = _response("`code` and `detail` name the cause.", OdesliProblem)
    return {
        "operationId": "odesli_links",
        "summary": "Look music up as Odesli did",
        "tags": ["Odesli"],
        "parameters": [
            {"in": "query", "name": name, "description": description, "schema": {"type": type}}
            for name, (type, description) in _PARAMETERS.items()
        ],
        "responses": {
            200: _response("The music on each platform that has answered.", OdesliAnswer),
            **dict.fromkeys((400, 401, 403, 404, 429, 503), problem),
        },
    }


def _response(description: str, body: type) -> dict[str, Any]:
    schema = {"$ref": f"#/components/schemas/{body.__name__}"}
    return {"description": description, "content": {"application/json": {"schema": schema}}}
