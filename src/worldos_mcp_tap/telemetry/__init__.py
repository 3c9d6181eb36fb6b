"""Time to first prose: one row an attempt, the report on them, and the game's ledger."""
