"""One module per music service: what it can look up, in what batch size, and its wire format."""
