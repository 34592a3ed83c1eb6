"""The words that the matcher knows, as `fold` gives them.

That is lower case with no accents or apostrophes, one form for each Han character, and katakana for kana.
"""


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
"""For artists' names."""
UNHEARD = (
    r"(?<=[aou])e(?=\w)|(?<=\win)g\b|(?<=\w{3}o)u(?=r)|c(?=k)|([aiu])(?=\1)|(\w)(?=\2\2|\2h\b)"
    r"|(?<=\w{3}el)l(?=ing|e[dr])"
)
"""A pattern for the letters that a word in a title may have or lack: "Koeln", "believing", "colour"."""

# What a note in brackets, or after a dash, can say

LIVE, COVER, REMIX, EXTENDED = "a live version", "a cover", "a remix", "an extended version"
CLUB_MIX, DUB, VIP_MIX, DJ_MIX = "a club mix", "a dub", "a VIP mix", "a cut from a DJ mix"
KARAOKE, INSTRUMENTAL, A_CAPPELLA = "a karaoke version", "an instrumental", "an a cappella version"
ACOUSTIC, DEMO, SPED_UP, SLOWED = "an acoustic version", "a demo", "a sped-up version", "a slowed version"
RERECORDING, ALTERNATE_TAKE, OTHER_VERSION = "a re-recording", "an alternate take", "another version"
SESSION, MEDLEY, INTERLUDE, CAST, SCORE = (
    "a session",
    "a medley",
    "an interlude",
    "a cast recording",
    "a score",
)

PERFORMANCES = {
    LIVE: _list(
        """live, en vivo, ao vivo, en directo, directo, dal vivo, en concert, en public, in concert,
        concert, unplugged, tour, canli, na zywo, koncert, konzert, concierto, uzivo, tiny desk,
        performance, primera fila, концерт"""
    ),
    SESSION: _list(
        """session, sessions, recorded at, spotify singles, amazon original, amazon music original,
        apple music edition, bbc, peel, like a version, first take, colors show, coke studio,
        sing meinen song, beste zangers, vain elamaa, live lounge"""
    ),
    REMIX: _list(
        """remix, remixes, remixed, rmx, rework, reworked, bootleg, flip, refix, re edit, reedit, mashup,
        mash up, ремикс"""
    ),
    CLUB_MIX: _list("club"),
    DUB: _list("dub"),
    VIP_MIX: _list("vip"),
    EXTENDED: _list(
        "extended, 12, 12 inch, 12in, maxi, long version, version longue, langversion, full length"
    ),
    DJ_MIX: _list("mixed, mix cut, dj mix, continuous mix, megamix"),
    KARAOKE: _list(
        """karaoke, backing track, playback, sing along, singalong, originally performed, made famous,
        made popular, in the style, al estilo, pista, караоке, минус"""
    ),
    COVER: _list("cover, covers, covered, tribute, parody, кавер"),
    INSTRUMENTAL: _list(
        """instrumental, instrumentals, instrumentale, strumentale, inst, instr, off vocal, no vocals,
        without vocals, sans paroles, sin voz, ohne gesang, drumless, guitar only, drums only, bass only,
        isolated, minus one, tv track, bonus beats, enstrumantal, инструментал"""
    ),
    A_CAPPELLA: _list("a cappella, a capella, acappella, acapella, vocals only, isolated vocals"),
    ACOUSTIC: _list(
        """acoustic, acoustique, acustico, acustica, akustik, akustisch, akustisk, akoestisch, stripped,
        акустика"""
    ),
    "a piano version": _list("piano"),
    "an orchestral version": _list("orchestral, symphonic, sinfonico"),
    SPED_UP: _list("sped up, speed up, spedup, nightcore, fast version, acelerado, acelerada, ускоренная"),
    SLOWED: _list("slowed, slowed down, slow version, daycore, screwed, ralentizado, замедленная"),
    "a version with effects": _list("8d, bass boosted, lofi, lo fi, 8 bit, music box, reversed"),
    RERECORDING: _list(
        """rerecorded, re recorded, rerecording, re recording, re record, new recording, new version,
        remake, rerecord, neuaufnahme, reimagined, revisited, redux"""
    ),
    DEMO: _list("demo, demos, rehearsal, work tape, voice memo, home recording, rough mix"),
    ALTERNATE_TAKE: _list("alternate, alternative, alt, outtake, outtakes, b sides, rarities"),
    "a reprise": _list("reprise"),
    INTERLUDE: _list("interlude, intro, outro, skit"),
    "an excerpt": _list("excerpt, snippet, preview, teaser, trailer, ringtone, tv size"),
    MEDLEY: _list("medley"),
    "a commentary": _list(
        "commentary, interview, track by track, reaction, tutorial, lesson, behind the scenes, making of"
    ),
    SCORE: _list("score"),
    CAST: _list("cast"),
}
"""Each is named by a phrase that is fit to show. Stored name keys hold these names, so they must stay."""

MIXES = frozenset({REMIX, CLUB_MIX, DUB, VIP_MIX, EXTENDED})
KINDRED = dict.fromkeys(MIXES, REMIX) | dict.fromkeys((SESSION, ACOUSTIC), LIVE)
"""Stores give one recording different names from one of these families."""
PART_OF_THE_SOUND = frozenset({KARAOKE, INSTRUMENTAL, A_CAPPELLA})
"""These lack the voice or the band. They are as long as the original, and often bear its code."""
INSTRUMENTAL_WORDS = _list("instrumental, karaoke, accompaniment")
"""Among unknown words, one of these means that there is no voice, even with a slip in it."""
PLAYED_AGAIN = frozenset({LIVE, ACOUSTIC, RERECORDING})
FORMS = frozenset({MEDLEY, INTERLUDE, CAST, SCORE})
"""What a track is rather than how it was played, so a shop may leave it unsaid."""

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
    "a Japanese version": _list("japanese, jp, jpn"),
    "a Korean version": _list("korean, kr, kor"),
    "a Chinese version": _list("chinese, mandarin"),
    "a Cantonese version": _list("cantonese"),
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
        remasterizado, remasterizada, rimasterizzato, master, mastered"""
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

EAST_ASIAN_LABELS = {
    "version": _list("版本, 版, バージョン, 버전"),
    "live": _list("现场, 演唱会, 音乐会, ライブ, ライヴ, 라이브, 콘서트"),
    "remix": _list("混音, リミックス, 리믹스"),
    "karaoke": _list("卡拉ok版, 伴唱, 消音, カラオケ, オリジナルカラオケ, 노래방"),
    "instrumental": _list(
        "伴奏, 纯音乐, 演奏曲, 演奏版, 无人声, インスト, インストゥルメンタル, オフボーカル, 반주, 연주곡"
    ),
    "a cappella": _list("清唱, アカペラ, 아카펠라"),
    "cover": _list("飜唱, 飜自, カバー, 歌ッテミタ, 커버"),
    "acoustic": _list("不插电, 弹唱, アコースティック, 弹キ语リ, 어쿠스틱"),
    "piano": _list("钢琴, ピアノ, 피아노"),
    "orchestral": _list("管弦乐, 交响, オーケストラ, 오케스트라"),
    "music box": _list("八音盒, オルゴール, 오르골"),
    "sped up": _list("加速"),
    "slowed": _list("降速, 慢速"),
    "rerecorded": _list("再录, 重录"),
    "demo": _list("小样, デモ, 데모"),
    "excerpt": _list("片段, 试听, サイズ"),
    "remaster": _list("リマスター, 리마스터"),
    "album version": _list("专辑版, 原版, アルバムバージョン"),
    "single version": _list("单曲版, シングルバージョン"),
    "english": _list("英文, 英语, 영어"),
    "japanese": _list("日文, 日语, 日本语, 일본어"),
    "korean": _list("韩文, 韩语, 韩国语, 한국어"),
    "chinese": _list("中文, 国语, 中国语, 普通话, 중국어"),
    "cantonese": _list("粤语, 广东话"),
}
"""By the English words that they stand for. They are found within a note's words, which have no spaces."""
LONE_LABELS = {"国": "chinese", "粤": "cantonese"}
"""Labels only when they are the whole note."""

CAPTIONS = _set(
    """lyrics, letra, paroles, sub, subs, subtitles, subtitulado, subtitulada, legendado, traducao,
    traduccion"""
)
"""Beside one of these, a language is that of a video's captions."""
EDITIONS = frozenset({"deluxe", "super", "expanded", "anniversary", "special", "edition"})
MIX_WORDS = _set("mix, mixes")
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
ROOMS = _set("basement, studio, studios, bedroom, garage, attic, kitchen, lounge")
"""After "from", one of these means a session and not a film."""
VERSION_ENDING = (
    r"take|rendition|interpretation|arrangement|treatment|recording|tapes?|.*(?:version|fassung|versio|versie)"
    r"|re(?:rub|touch|vamp|boot|model|shape|drum|vision|prod|construct|interpret|imagin|arrang)\w*"
)
"""A pattern for words that name a version as the last of a note."""
VERSION_WORDS = _set(
    """version, versions, ver, vers, versao, versione, versie, versjon, versiyon, versiyonu, versi, wersja,
    verze, verzio, fassung, версия, версія"""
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
ORIGIN_FRAGMENTS = _list("主题曲, 主题歌, 插曲, 片尾曲, 片头曲, 插入歌, テーマ, เพลงประกอบ, саундтрек")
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
    gonna, wanna, like, all, everybody, love, baby, oh, ooh, yeah, hey, na, da, ich, du, dich, mich,
    mir, dir, wir, sie, es, ist, sind, nicht, mein, dein, deinen, wenn, je, jai, tu, moi, toi, nous,
    mon, ma, pas, est, cest, qui, que, yo, te, mi, ti, eu, voce, meu, nao, amor, io, non, che, sei,
    amore, ik, jij, niet, jag, inte, я, ты, мы, не, меня, тебя"""
)
"""Pronouns, small verbs and cries: lyrics are full of them, and names of versions have none."""
PHRASE_WORDS = _set("a, an, the, and, of, in, for, with, de, des, du, del, di, und, et, y")
"""With one of these, three words read as a phrase: "A Deal with God"."""
SHOP_WORDS = _set(
    "amazon, itunes, mp3, exclusive, pre, order, only, non, album, track, new, neu, nieuw, nouveau, nuevo"
)
"""What shops and stations add about the sale of a song, and not about its sound."""
STAGES = _list(
    """audition, auditions, the voice, x factor, got talent, idol, idols, masked singer, dsds,
    star academy, operacion triunfo, battles, knockouts, tonight show, late show, late night, kimmel, fallon,
    letterman, colbert, graham norton, jools holland, saturday night live, snl, good morning america,
    today show, awards, grammys, vmas, halftime show, glastonbury, coachella, kexp, tiny desk, music bank,
    music core, inkigayo, countdown, comeback stage, fancam, 직캠, on stage, performs, performed, sings,
    singt, busking, soundcheck"""
)
"""In a video's title or channel, these tell of a performance, and not of the record."""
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
_BEFORE_THE_VERB = _list(
    """i, we, you, u, they, me, us, them, who, people, to, long, let, lets, will, shall, can, cant, could,
    must, dont, wanna, gonna, never, only, still, and"""
)
_LIVE = "".join(rf"(?<!\b{word} )" for word in _BEFORE_THE_VERB) + r"\blive"
_NO_PLACE = r"(?:this|that|me|my|you|your|love|fear|hope|peace|forever|the moment|the now)\b"
ALBUM_PERFORMANCES = {
    LIVE: (
        rf"{_LIVE}(?:$| \|| \d{{4}}\b| (?:at|in|from|on|aus) (?!{_NO_PLACE})\w)"
        r"|\b(unplugged|in concert|concert (in|at|for)|en vivo|ao vivo|en directo)\b"
    ),
    KARAOKE: r"\b(karaoke|backing tracks|in the style of|made famous by)\b",
    INSTRUMENTAL: r"\binstrumentals\b",
    ACOUSTIC: r"\bacoustic (sessions?|versions?)\b",
    RERECORDING: r"\bre ?recorded\b",
}
"""Patterns in an album's name that hold for every track on it. "Live" does not where it is a verb."""

ALBUM_HINTS = _set(
    """live, unplugged, concert, vivo, directo, karaoke, backing, style, famous, instrumentals, acoustic,
    recorded, rerecorded"""
)
"""Each of those patterns holds one of these words, so most albums need no search."""

NEW_PERFORMANCE_HINTS = _set(
    """live, acoustic, acustico, acoustique, stripped, sessions, revisited, reimagined, redux, recut, demos,
    rerecordings, symphonic, symphonica, remixed, orchestral, philharmonic, instrumental, piano"""
)
"""In an album's name these prove nothing, but beside another code or length they tell of a new recording."""

ALBUM_WIDE = frozenset({*ALBUM_PERFORMANCES, DEMO, SPED_UP, SLOWED, DJ_MIX})
"""Performances in a note on an album's name that hold for every track on it."""
MIXED_RELEASE = r"\+|\b(?:incl|includes|including|plus|with|studio)\b|\boriginal (?:&|and)"
"""A pattern for a note which says that the original is there too: "(Original + Instrumental)"."""

TRIBUTE_WORDS = _set("tribute, renditions, lullaby, salute, along")
SOUNDTRACKS = r"\b(soundtrack|ost|motion picture|music from|cast recording)\b"
COMPILATIONS = (
    r"\b(hits|best of|very best|greatest|collection|anthology|essentials?|singles|gold|ultimate|recordings"
    r"|best selection|demos|rarities|now thats what)\b"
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
