"""Every cap on what waits in memory, with its reason."""

MIB = 1 << 20

# A tool result with images in it is the longest row that the CLI writes, at a few MiB.
LINE_BYTES = 32 * MIB
# Far past what a model can write in one reply.
SEGMENT_BYTES = 4 * MIB
# Of all the prose that waits for its kind. A call past this is shown from its final input instead.
WAITING_BYTES = MIB
NESTING = 256
AWAITED_CALLS = 256
# A row that repeats or supersedes a call follows it closely, so old ones can be forgotten.
REMEMBERED_CALLS = 1024
# Input is taken in batches, and text in slices, which keeps temporary strings and sidecar rows small.
BATCH = 256 * 1024
SLICE = 64 * 1024

# The most that one stage of the guard holds back while it decides.
HELD_CHARACTERS = 512
# The longest start of a sentence that an erase takes back.
ERASED_CHARACTERS = 2000
# How much of a beat's logged prose a reply is compared with.
COMPARED_CHARACTERS = 50_000
