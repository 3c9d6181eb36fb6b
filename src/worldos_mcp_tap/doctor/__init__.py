"""Says why a lane does not stream, and what to change."""
