"""The rolling refresh of Spotify's artist genres, for music that has no genres of its own."""
