"""The forwarding loop, and the side path that it feeds."""
