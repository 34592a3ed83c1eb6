"""From the text that a station sends to an artist and a title. Pure: no Django, Redis or network."""
