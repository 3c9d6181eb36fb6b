"""Recorded beats, and what plays them."""
