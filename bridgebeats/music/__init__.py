"""Music, the ways people name it, and the matcher. Pure: no Django, Redis or network."""
