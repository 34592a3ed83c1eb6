"""Adding stations from the lists that people have."""
