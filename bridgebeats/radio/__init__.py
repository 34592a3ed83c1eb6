"""Stations, what they are playing, and what they have played."""
