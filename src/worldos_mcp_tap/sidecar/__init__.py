"""stream/current.jsonl: one writer, one follower, one fold. docs/sidecar.md describes the format."""
