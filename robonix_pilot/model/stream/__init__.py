"""From the bytes of a response to text, calls and a checked reply. Nothing here does I/O."""
