"""Ways to damage an input. The same `Random` gives the same damage."""

import re

ODDITIES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'#%&,-./:;<=>?@[\\]{|}\x7f\x80\xff"),
    *(text.encode() for text in "é\u0301\u0130ß²٣\u2028\u202e\ufeff\uff0f\U0001f3b5"),
    *(b"\xed\xa0\x80", b"\\ud800", b"\\u0000", b"%00", b"%ed%a0%80", b"&#0;", b"&#xd800;", b"\xff\xfe"),
    *(b"null", b"[]", b"{}", b'""', b" - ", b"://", b"xn--", b"\xff\xff\xff\xff", b"\0\0\0\0"),
]
NUMBERS = [b"0", b"-1", b"1e999", b"nan", b"inf", b"0.5", b"%d" % 2**63, b"9" * 400, b"9" * 5000]
WORDS = [b"", b"utf-16", b"idna", b"unicode_escape", b"punycode", b"hex", b"utf-7"]


def mutated(seeds, chance):
    data = chance.choice(seeds)
    for _ in range(chance.choice([1, 1, 2, 3, 6])):
        start, end = _span(data, chance)
        other = chance.choice(seeds)
        match chance.randrange(8):
            case 0:
                piece = chance.randbytes(end - start)
            case 1:
                piece = b""
            case 2:
                piece = other[slice(*_span(other, chance))]
            case 3:
                piece = data[start:end] * chance.choice([2, 5, 40])
            case 4:
                start, end = _token(rb"\d+", data, chance)
                piece = chance.choice(NUMBERS)
            case 5:
                start, end = _token(rb'"[^"]*"|\w+', data, chance)
                piece = chance.choice(ODDITIES + WORDS)
            case 6:
                piece, end = b"", len(data)
            case _:
                piece, end = chance.choice(ODDITIES), start
        data = data[:start] + piece + data[end:]
    return data


def pumped(data, chance):
    """A function from a size to this input with one short piece repeated up to that size."""
    start, end = _span(data, chance)
    piece = chance.choice([data[start:end], data[start:end], chance.choice(ODDITIES), data]) or b" "
    return lambda size: data[:start] + piece * ((size - len(data)) // len(piece)) + data[start:]


def _span(data, chance):
    start = chance.randint(0, len(data))
    return start, min(len(data), start + chance.choice([1, 1, 2, 4, 16, 64]))


def _token(pattern, data, chance):
    return chance.choice([found.span() for found in re.finditer(pattern, data)] or [(0, 0)])
