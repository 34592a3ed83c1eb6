"""The words that the matcher knows, in folded form: lower case, no accents, no apostrophes."""


def _list(text: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in text.split(","))


def _set(text: str) -> frozenset[str]:
    return frozenset(_list(text))


# Spelling

ARTICLES = _set("the, a, an, der, die, das, le, la, les, el, los, las, il, de, het")
CONJUNCTIONS = _set("and, n, und, et, y, e, en, och, og, ja, и")
NUMBER_LABELS = _set("part, pt, parts, pts, vol, volume, no, nr, number, chapter, teil, partie, parte, act")
TENS = {
    word: str(10 * tens)
    for tens, word in enumerate(
        _list("twenty, thirty, forty, fifty, sixty, seventy, eighty, ninety"), start=2
    )
}
NUMBERS = TENS | {
    word: str(number)
    for words in (
        """one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen, fourteen,
        fifteen, sixteen, seventeen, eighteen, nineteen""",
        "i, ii, iii, iv, v, vi, vii, viii, ix, x, xi, xii, xiii, xiv, xv, xvi, xvii, xviii, xix, xx",
        "eins, zwei, drei, vier, funf",
    )
    for number, word in enumerate(_list(words), start=1)
}
SHORT_FORMS = {
    "u": "you",
    "ur": "your",
    "luv": "love",
    "til": "till",
    "until": "till",
    "cause": "because",
    "saint": "st",
    "mister": "mr",
    "doctor": "dr",
    "junior": "jr",
    "versus": "vs",
    "brothers": "bros",
    "okay": "ok",
    "xmas": "christmas",
    "opus": "op",
    "kv": "k",
    **dict(zip(_list("first, second, third, fourth, fifth"), _list("1st, 2nd, 3rd, 4th, 5th"), strict=True)),
}
SUNG_FORMS = {
    "2": "to",
    "too": "to",
    "4": "for",
    "o": "of",
    "r": "are",
    "b": "be",
    "c": "see",
    "ya": "you",
    "da": "the",
    "tha": "the",
    "em": "them",
    "nite": "night",
    "thru": "through",
}
"""Spellings that are one word only when the rest of a title agrees."""
SOUNDALIKES = {"ae": "a", "oe": "o", "ue": "u", "ph": "f", "ck": "k", "y": "i", "ing": "in", "our": "or"}

# What a note in brackets, or after a dash, can say

PERFORMANCES = {
    "a live version": _list(
        """live, en vivo, ao vivo, en directo, directo, dal vivo, en concert, en public, in concert,
        concert, unplugged, tour, canli, na zywo, koncert, konzert, concierto, uzivo, tiny desk,
        performance, primera fila, ライブ, ライヴ, 라이브, 现场, 現場, 现场版, 現場版, концерт"""
    ),
    "a session": _list(
        """session, sessions, recorded at, spotify singles, amazon original, amazon music original,
        apple music edition, bbc, peel, like a version, first take, colors show, coke studio,
        sing meinen song, beste zangers, vain elamaa, live lounge"""
    ),
    "a remix": _list(
        """remix, remixes, remixed, rmx, rework, reworked, bootleg, flip, refix, re edit, reedit, mashup,
        mash up, ремикс, リミックス, 리믹스"""
    ),
    "a club mix": _list("club"),
    "a dub": _list("dub"),
    "a VIP mix": _list("vip"),
    "an extended version": _list(
        "extended, 12, 12 inch, 12in, maxi, long version, version longue, langversion, full length"
    ),
    "a cut from a DJ mix": _list("mixed, mix cut, dj mix, continuous mix, megamix"),
    "a karaoke version": _list(
        """karaoke, backing track, playback, sing along, singalong, originally performed, made famous,
        made popular, in the style, al estilo, pista, カラオケ, 노래방, караоке, минус"""
    ),
    "a cover": _list("cover, covers, covered, tribute, parody, カバー, 歌ってみた, 커버, 翻唱, кавер"),
    "an instrumental": _list(
        """instrumental, instrumentals, instrumentale, strumentale, inst, instr, off vocal, no vocals,
        without vocals, sans paroles, sin voz, ohne gesang, drumless, guitar only, drums only, bass only,
        isolated, minus one, tv track, bonus beats, enstrumantal, 반주,
        インスト, 伴奏, 伴奏版, инструментал"""
    ),
    "an a cappella version": _list(
        "a cappella, a capella, acappella, acapella, vocals only, isolated vocals"
    ),
    "an acoustic version": _list(
        """acoustic, acoustique, acustico, acustica, akustik, akustisch, akustisk, akoestisch, stripped,
        アコースティック, 弾き語り, 어쿠스틱, акустика"""
    ),
    "a piano version": _list("piano"),
    "an orchestral version": _list("orchestral, symphonic, sinfonico"),
    "a sped-up version": _list(
        "sped up, speed up, spedup, nightcore, fast version, acelerado, acelerada, ускоренная"
    ),
    "a slowed version": _list(
        "slowed, slowed down, slow version, daycore, screwed, ralentizado, замедленная"
    ),
    "a version with effects": _list("8d, bass boosted, lofi, lo fi, 8 bit, music box, reversed"),
    "a re-recording": _list(
        """rerecorded, re recorded, rerecording, re recording, re record, new recording, new version,
        remake, rerecord, neuaufnahme, reimagined, revisited, redux, 再録"""
    ),
    "a demo": _list("demo, demos, rehearsal, work tape, voice memo, home recording, rough mix, デモ"),
    "an alternate take": _list("alternate, alternative, alt, outtake, outtakes, b sides, rarities"),
    "a reprise": _list("reprise"),
    "an interlude": _list("interlude, intro, outro, skit"),
    "an excerpt": _list("excerpt, snippet, preview, teaser, trailer, ringtone, tv size, tvサイズ"),
    "a medley": _list("medley"),
    "a commentary": _list(
        "commentary, interview, track by track, reaction, tutorial, lesson, behind the scenes, making of"
    ),
    "a score": _list("score"),
    "a cast recording": _list("cast"),
}
LIVE, REMIX, KARAOKE = "a live version", "a remix", "a karaoke version"
EXTENDED = "an extended version"
RERECORDING = "a re-recording"
OTHER_VERSION = "another version"
ALTERNATE_TAKE = "an alternate take"

AS_LONG_AS_THE_ORIGINAL = frozenset({KARAOKE, "a cover", "an instrumental", "an a cappella version"})
"""Performances that length cannot tell from the original."""

LANGUAGES = {
    "an English version": _list("english, eng, ingles, anglaise, englisch, englische, inglese"),
    "a Spanish version": _list("spanish, espanol, espanola, castellano, spanglish"),
    "a French version": _list("french, francais, francaise"),
    "a German version": _list("german, deutsch, deutsche, deutscher, deutsches"),
    "an Italian version": _list("italian, italiano, italiana"),
    "a Portuguese version": _list("portuguese, portugues"),
    "a Dutch version": _list("dutch, nederlands, nederlandse"),
    "a Swedish version": _list("swedish, svensk, svenska"),
    "a Russian version": _list("russian, русская"),
    "a Japanese version": _list("japanese, jp, jpn, 日本語"),
    "a Korean version": _list("korean, kr, kor, 한국어"),
    "a Chinese version": _list("chinese, mandarin, 中文版, 国语, 國語, 国语版, 國語版"),
    "a Cantonese version": _list("cantonese, 粤语, 粵語, 粤语版, 粵語版"),
    **{
        f"a version in {language}": (language.lower(),)
        for language in _list(
            """Arabic, Bengali, Danish, Finnish, Greek, Hebrew, Hindi, Indonesian, Kannada, Malayalam,
            Norwegian, Polish, Punjabi, Tagalog, Tamil, Telugu, Thai, Turkish, Ukrainian, Vietnamese"""
        )
    },
}

MARKS = {
    "edit": _list(
        """radio edit, radio version, radio mix, radio cut, radio, single version, single edit,
        single mix, short version, short edit, short mix, short radio, shortened, video edit, video version,
        video mix, 7, 7 inch, 7 mix, 7 inch mix, 45 version, version courte, radioversion, edit"""
    ),
    "mono": _list("mono, mono mix"),
    "remaster": _list(
        """remaster, remastered, remasters, remastering, re mastered, remasterise, remasterisee,
        remasterizado, remasterizada, rimasterizzato, master, mastered, リマスター"""
    ),
    "original": _list(
        """original mix, original version, album version, album mix, lp version, lp mix, main version,
        main mix, stereo, stereo mix, studio version, soundtrack version, version originale, albumversion,
        originalversion, bonus track, hidden track, standard"""
    ),
    "explicit": _list("explicit, dirty, uncensored, unedited"),
    "clean": _list("clean, edited, censored, amended, non explicit"),
    "single": _list("single"),
    "ep": _list("ep, e p"),
    "deluxe": _list("deluxe, de luxe"),
    "super": _list("super deluxe, box set"),
    "expanded": _list(
        "expanded, extended edition, bonus track version, bonus tracks, bonus, complete edition"
    ),
    "anniversary": _list("anniversary"),
    "special": _list("special edition, collectors, limited edition, platinum edition, tour edition, legacy"),
    "regional": _list("international, intl, us, u s, uk, u k, eu, european, japan"),
    "edition": _list("edition"),
    "video": _list(
        """video, videoclip, clip, musikvideo, mv, m v, pv, official, officiel, oficial, ufficiale,
        offizielles, officiele, visualizer, visualiser, lyric, lyrics, letra, paroles, audio, hd, hq,
        4k, vod, клип, subtitulado, subtitulada, legendado, traducao, traduccion"""
    ),
}
"""What a note can say that leaves the performance the same."""

CAPTIONS = _set(
    """lyrics, letra, paroles, sub, subs, subtitles, subtitulado, subtitulada, legendado, traducao,
    traduccion"""
)
"""Beside one of these, a language is that of a video's captions."""
EDITIONS = frozenset({"deluxe", "super", "expanded", "anniversary", "special", "edition"})
MIX_WORDS = _set("mix, mixes")
FORMS = frozenset({"a medley", "an interlude", "a cast recording", "a score"})
"""What a track is rather than how it was played, so a shop may leave it unsaid."""
ARRANGEMENTS = _set(
    """solo, duet, duo, trio, quartet, choir, band, orchestra, strings, string, guitar, violin, cello,
    harp, sax, saxophone, flute, organ, ukulele, electric, vocal, vocals, jazz, rock, metal, reggae,
    salsa, country, ballad, lullaby, chill, faster, slower, fast, slow"""
)
"""A note of nothing but these names a version."""
VENUES = _set(
    "hall, arena, stadium, theatre, theater, festival, studio, studios, ballroom, auditorium, opera"
)
"""After "at", one of these means a concert."""
VERSION_ENDING = (
    r"take|rendition|interpretation|arrangement|treatment|recording|tapes?|.*(?:version|fassung|versio|versie|版|バージョン)"
    r"|re(?:rub|touch|vamp|boot|model|shape|drum|vision|prod|construct|interpret|imagin|arrang)\w*"
)
"""A pattern for words that name a version as the last of a note."""
VERSION_WORDS = _set(
    """version, versions, ver, vers, versao, versione, versie, versjon, versiyon, versiyonu, versi, wersja,
    verze, verzio, fassung, версия, версія, バージョン, 버전"""
)
FILLER = _set(
    """the, a, an, and, at, in, on, of, by, from, with, for, to, as, de, en, con, avec, mit, original,
    music, musica, musical, digital, digitally, booklet, album, lp, cd, track, only, full, new, high,
    quality, 720p, 1080p, 2160p, 60fps, upscale, upgrade, out, now, free, download, premiere, exclusive,
    itunes, amazon, reissue, tm, recorded, recording, x, vs, reverb, content, subtitles, sub, color, coded,
    vinyl"""
)
"""Words in a note that neither name a version nor tell one from another."""

ORIGIN_OPENERS = _list(
    """from, theme from, love theme, music from, taken from, as featured, featured in, as heard, aus, de la,
    du film, extrait, tema, prod, produced by, dir, directed by, inspired by"""
)
ORIGIN_WORDS = _list("soundtrack, ost, o s t, picture, records, recordings")
ORIGIN_FRAGMENTS = _list(
    "主題曲, 主题曲, 主題歌, 插曲, 片尾曲, 片頭曲, 片头曲, 挿入歌, テーマ, เพลงประกอบ, саундтрек"
)
"""A note with such an opener, word or fragment says where a recording comes from, not which one it is."""

GUEST_WORDS = _list("featuring, feat, ft, f/")
GUEST_OPENERS = _list("with, duet with, w/, con, avec, mit, duett mit, en duo avec, part.")
NOT_GUESTS = _list("you, u, me, my, your, love, us, her, him, it, a, lyrics, te, ti, toi, moi, dir, mir")
"""After one of these, "with" opens a subtitle: "Stay (With You)"."""
UNBRACKETED_NOTES = _list(
    """official video, official music, official audio, official lyric, official mv, music video,
    lyric video, video oficial, video official, clip officiel, videoclip, with lyrics, lyrics, hd, hq,
    4k, mv, m/v, remastered, radio edit, original mix, prod., ep"""
)
"""Phrases that start a note even with no bracket or dash before them."""

TRAILING_NOISE = _list(
    """official, oficial, officiel, music video, full, video, videoclip, clip, audio, video song,
    full song, audio song, lyrical, lyrics, lyric, letra, con, with, paroles, songtext, testo, tekst,
    original, recording, stereo, hd, hq, high quality, 720p, 1080p"""
)
"""Words that end a video's title, in any order."""

# What a subtitle can say

SUNG_WORDS = _set(
    """i, im, ive, id, ill, me, my, mine, you, your, youre, youve, youll, he, hes, she, shes, her, him,
    his, it, its, we, weve, us, our, they, them, this, that, thats, there, what, whats, when, where,
    who, why, how, if, till, because, but, so, just, is, are, am, be, was, were, do, dont, cant, wont,
    aint, not, never, will, can, got, get, go, goes, come, let, lets, make, give, gimme, say, tell,
    gonna, wanna, to, like, all, everybody, love, baby, oh, ooh, yeah, hey, na, da, ich, du, dich, mich,
    mir, dir, wir, sie, es, ist, sind, nicht, mein, dein, deinen, wenn, je, jai, tu, moi, toi, nous,
    mon, ma, pas, est, cest, qui, que, yo, te, mi, ti, eu, voce, meu, nao, amor, io, non, che, sei,
    amore, ik, jij, niet, jag, inte, я, ты, мы, не, меня, тебя"""
)
"""Pronouns, small verbs and cries: lyrics are full of them, and names of versions have none."""
THEME_WORDS = _set("song, theme, anthem, title, titles, lied, hymne")
LABEL_OPENERS = _set("at, by, no, without, sans, sin, ohne, senza, fran, fra, uit")
"""Words that open a label, whatever follows."""
LABEL_WORD = r"by|speed|bpm|key|(?:19|20)\d\d|\d+x"
"""A pattern for words that make a label wherever they stand."""

# Titles and albums

GENERIC_TITLES = _set(
    """intro, outro, interlude, skit, untitled, prelude, overture, reprise, prologue, epilogue, finale,
    theme, maintheme, maintitle, maintitles, endtitle, endtitles, endcredits, opening"""
)
CLASSICAL_WORDS = _set(
    """op, bwv, hwv, rv, hob, woo, symphony, sonata, concerto, suite, quartet, nocturne, etude, partita,
    symphonies, sonatas, concertos, nocturnes, etudes, preludes, fugue, cantata, mazurka, polonaise,
    impromptu, gymnopedie, gymnopedies, gnossienne, allegro, adagio, andante, largo, presto, allegretto"""
)
ALBUM_PERFORMANCES = {
    LIVE: (
        r"(?<!\bto )(?<!\bi )(?<!\bwe )(?<!you )(?<!they )(?<!long )(?<!let )\blive$"
        r"|\blive (at|in|from|on|aus|\d{4})\b"
        r"|\b(unplugged|in concert|concert (in|at|for)|en vivo|ao vivo|en directo)\b"
    ),
    KARAOKE: r"\b(karaoke|backing tracks|sing along|in the style of|made famous by)\b",
    "a cover": r"\b(tribute to|renditions of|lullaby versions)\b",
    "an instrumental": r"\binstrumentals\b",
    "an acoustic version": r"\bacoustic (sessions?|versions?)\b",
    "a demo": r"\bdemos\b",
    "a re-recording": r"\bre ?recorded\b",
}
"""Patterns in an album's name that hold for every track on it."""

ALBUM_HINTS = _set(
    """live, unplugged, concert, vivo, directo, karaoke, backing, style, famous, tribute, renditions,
    along, lullaby,    instrumentals, acoustic, demos, recorded, rerecorded"""
)
"""Each of those patterns holds one of these words, so most albums need no search."""

NEW_PERFORMANCE_HINTS = _set(
    """live, acoustic, acustico, acoustique, stripped, sessions, revisited, reimagined, redux, recut,
    rerecordings, symphonic, symphonica, remixed, orchestral, philharmonic, instrumental, piano"""
)
"""In an album's name these prove nothing, but beside a different code they tell of a new recording."""

ALBUM_WIDE = frozenset({*ALBUM_PERFORMANCES, "a sped-up version", "a slowed version", "a cut from a DJ mix"})
"""Performances in a note on an album's name that hold for every track on it."""

COMPILATIONS = (
    r"\b(hits|best of|very best|greatest|collection|anthology|essentials?|singles|now thats what)\b"
)

# Artists

ARTIST_JOINERS = _list("and, und, et, y, e, x, vs, vs., with, con, avec, mit, w/, meets, presents, pres., и")
VARIOUS_ARTISTS = _set(
    "variousartists, various, va, verschiedeneinterpreten, multiinterpretes, variosartistas, artistivari"
)
HONORIFICS = _set("mr, mrs, ms, miss, sir, dr, dj, mc")
ENSEMBLES = _set(
    """band, group, trio, quartet, quintet, sextet, septet, octet, orchestra, orchester, ensemble, combo,
    project, experience"""
)
"""Words that make a longer name the same artist's own group."""
NOT_THE_ARTIST = _set(
    """tribute, karaoke, cover, covers, revival, style, soundalike, soundalikes, nightcore, piano,
    lullaby, kids, players, singers, show, roadshow, story, legacy, jr, sr, 2, 3"""
)
"""Words that make a longer name somebody else."""

CHANNEL_ENDINGS = _list("- topic, vevo, official channel, official, oficial, officiel")
ATTACHED_CHANNEL_ENDINGS = _list("TV, Music")
