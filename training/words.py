"""The base model's word vectors in a third of the room, which leaves the rest of the 25 MB for layers."""

import torch
from sklearn.cluster import KMeans
from torch import Tensor, nn

_RUN = 3  # numbers of a vector that share one byte
_SAMPLE = 100_000


class PackedWords(nn.Module):
    """Each run of a vector is the nearest of 256. They are packed before training, so the layers learn to read them."""

    def __init__(self, exact: Tensor) -> None:
        super().__init__()
        lengths = exact.norm(dim=1, keepdim=True)
        runs = (exact / lengths.clamp(min=1e-6)).reshape(-1, _RUN)
        clusters = KMeans(256, n_init=1, max_iter=40, random_state=0).fit(runs[:: len(runs) // _SAMPLE].numpy())
        self.register_buffer("word_lengths", lengths)
        self.register_buffer("word_runs", torch.tensor(clusters.cluster_centers_))
        codes = torch.tensor(clusters.predict(runs.numpy()), dtype=torch.uint8)
        self.register_buffer("word_codes", codes.reshape(len(exact), -1))

    def forward(self, ids: Tensor) -> Tensor:
        runs = self.word_runs[self.word_codes[ids].long()]
        return runs.flatten(-2) * self.word_lengths[ids]
