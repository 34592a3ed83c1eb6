"""Titles packed as Ogg, ID3 and MPEG-TS."""

from io import BytesIO

from mutagen.id3 import ID3, TIT2, TPE1

from tests.fixtures.icecast import ogg_pages, vorbis_comments

CODECS = {
    "vorbis": (b"\x01vorbis", b"\x03vorbis"),
    "opus": (b"OpusHead", b"OpusTags"),
    "flac": (b"\x7fFLAC", b"\x84\0\0\0"),
}


def ogg(*comments, codec="vorbis", serial=1):
    head, prefix = CODECS[codec]
    packets = [prefix + vorbis_comments(*comments), b"setup", *[b"OggS" * 500] * 3]
    return b"".join(ogg_pages([head], serial, 0, first=True) + ogg_pages(packets, serial, 1))


def id3(*frames):
    tag, file = ID3(), BytesIO()
    for frame in frames or (TPE1(encoding=0, text="Björk"), TIT2(encoding=1, text="Jóga")):
        tag.add(frame)
    tag.save(file, padding=lambda info: 0)
    return file.getvalue()


def mpeg_ts(tag):
    """The tag in small pieces, each after a packet of audio."""
    stream = b"\0\0\x01\xbd\0\0\x84\x80\x05" + bytes(5) + tag
    packets = []
    for at in range(0, len(stream), 20):
        piece = stream[at : at + 20]
        stuffing = bytes([183 - len(piece)]).ljust(184 - len(piece), b"\xff")
        packets += [
            b"\x47\x01\x00\x10" + bytes(184),
            bytes([0x47, 0x40 * (at == 0), 0x15, 0x30]) + stuffing + piece,
        ]
    return b"".join(packets)
