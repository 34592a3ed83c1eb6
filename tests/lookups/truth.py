from tests.fixtures.engine import STORES


def ids(result):
    return {name: link["id"] for name, link in result["links"].items()}


def truth(music, providers=STORES):
    return {name: music.id(name) for name in providers if music.id(name)}
