"""Invented names that are computed from a number and can be turned back into it."""

import re
from math import prod

SCATTER = 2_654_435_761
"""A prime, so multiplying by it shuffles any smaller range: neighbours get unlike names."""


class Names:
    """One word from each list. Numbers beyond their combinations get further words from `overflow`.

    No word may stand in two lists, so that a name is recognised among other words and in any order.
    """

    def __init__(self, pattern: str, *lists: str, overflow: str) -> None:
        self._pattern = pattern
        self._lists = [words.split() for words in lists]
        self._overflow = overflow.split()
        self._combinations = prod(map(len, self._lists))
        self._unscatter = pow(SCATTER, -1, self._combinations)
        self._places = {
            word.lower(): (slot, place)
            for slot, words in enumerate([*self._lists, self._overflow])
            for place, word in enumerate(words)
        }

    def name(self, number: int, seed: int) -> str:
        rest, combination = divmod(number, self._combinations)
        combination = (combination + seed) * SCATTER % self._combinations
        words = []
        for choices in self._lists:
            combination, place = divmod(combination, len(choices))
            words.append(choices[place])
        name = self._pattern.format(*words)
        while rest:
            rest, place = divmod(rest - 1, len(self._overflow))
            name += f" {self._overflow[place]}"
        return name

    def number(self, text: str, seed: int) -> int | None:
        """The number whose name is in some text."""
        found = [self._places[word] for word in re.findall(r"\w+", text.lower()) if word in self._places]
        places = dict(found)
        combination = 0
        for slot, choices in reversed(list(enumerate(self._lists))):
            if slot not in places:
                return None
            combination = combination * len(choices) + places[slot]
        rest = 0
        for slot, place in reversed(found):
            if slot == len(self._lists):
                rest = rest * len(self._overflow) + place + 1
        return rest * self._combinations + (combination * self._unscatter - seed) % self._combinations


TRACKS = Names(
    "{} {} in the {}",
    """Amber Broken Burning Careless Crooked Distant Drifting Electric Empty Endless Fading Faithful Falling
    Fearless Foolish Frozen Gentle Golden Hidden Hollow Honest Hungry Jealous Lazy Little Lonely Lucky Neon
    Nervous Paper Patient Perfect Quiet Reckless Restless Rolling Rusty Sacred Secret Shallow Silver Simple
    Sleepless Stolen Strange Sudden Tender Velvet Wandering Weary Wicked""",
    """Anchors Angels Arrows Balloons Bells Candles Comets Crowns Dancers Diamonds Dreams Echoes Embers
    Engines Feathers Fireflies Flowers Footsteps Ghosts Hearts Horses Kisses Kites Lanterns Letters Lions
    Magnets Mirrors Moths Pilots Prayers Promises Ribbons Rumours Sailors Shadows Signals Sirens Sparrows
    Statues Swimmers Thieves Tigers Trains Umbrellas Voices Whispers Windows Wolves""",
    """Afternoon Alley Attic Avenue Ballroom Basement Canyon Carnival Cathedral City Courtyard Dark Desert
    Doorway Dust Evening Fog Forest Garden Hallway Harbour Heat Hills Kitchen Lighthouse Marsh Meadow
    Moonlight Morning Mountains Ocean Orchard Rain River Ruins Snow Spring Station Storm Subway Summer Tide
    Twilight Valley Water Wind Winter""",
    overflow="Tonight Forever Yesterday Tomorrow Somehow Alone Together Below Outside Sometimes Awhile",
)
ALBUMS = Names(
    "{} {} from {}",
    """Ancient Borrowed Bright Common Crimson Curious Early Familiar Forgotten Fragile Humble Indigo Late
    Modern Narrow Northern Ordinary Pale Private Scarlet Southern Unwritten Violet""",
    """Almanacs Atlases Blueprints Chapters Colours Diaries Fables Habits Legends Lessons Maps Memories Murals
    Notebooks Patterns Portraits Postcards Rituals Seasons Sketches Souvenirs Stories Telegrams Visions
    Wishes""",
    """Alaska Andalusia Avalon Bohemia Cairo Dakota Dublin Geneva Havana Iceland Jupiter Kyoto Lisbon
    Marrakesh Mercury Montana Naples Neptune Nowhere Odessa Oslo Patagonia Prague Saturn Sicily Tangier
    Trieste Vienna Zanzibar""",
    overflow="Eastward Westward Homeward Onward Upstream Downstream Overland Offshore Inland Skyward",
)
ARTISTS = Names(
    "{} {}",
    """Ada Amara Anouk Basil Bruno Calla Cosmo Dalia Dexter Edith Elio Esmé Felix Freya Gideon Greta Hana Hugo
    Idris Imani Inès Jasper Juno Kenji Lena Linus Mabel Mateo Milo Nadia Noor Odile Otis Petra Quincy Rafael
    Renée Rufus Saskia Silas Søren Talia Tobias Uma Vera Wren Xavier Yara Zoë""",
    """Aldercott Ashgrove Bellweather Birchall Brightwell Calloway Castellane Dunmarrow Eastlake Elmhurst
    Fairbourne Fennimore Galloway Greywell Halloran Hawkridge Ingleby Isherwell Jessamy Kestrell Kingsmere
    Larkspur Lindqvale Marlowby Merriden Nightingale Northcote Oakhollow Okonwe Pemberly Quillon Ravenhill
    Rosenmoor Saltmarsh Silverton Tamworth Thornbury Underhay Valdermo Vesperi Westerly Whitlock Winterbourne
    Yarrow Yelland Zabrine Zellwood""",
    overflow="Trio Quartet Quintet Sextet Collective Company Society Union Assembly Circle",
)
GENRES = ("Pop", "Rock", "Electronic", "Jazz", "Folk", "Soul", "Alternative", "Country")
