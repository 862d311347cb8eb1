"""From a codebook and a text to messages, and from a reply to answers."""
