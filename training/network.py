"""The judge: a sentence encoder, a memory of the sentences before, and a weight for each word and pair of words."""

from typing import NamedTuple

import torch
from tokenizers import Regex, Tokenizer, normalizers
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from .words import PackedWords

BASE = "intfloat/e5-small-v2"
_LAYERS = 10  # of its 12: no more fit in 25 MB
MEMORY = 48
BUCKETS = 1 << 17
_DROPOUT = 0.1
_PAD = 0
_GROUPS = 5
_HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)  # it halves the time, unless it is emulated


def base_tokenizer() -> Tokenizer:
    tokenizer = Tokenizer.from_pretrained(BASE)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    plain = {"[“”]": '"', "[‘’]": "'", "…": "..."}  # typography says which model wrote a sentence, and no more
    replacements = [normalizers.Replace(Regex(curly), straight) for curly, straight in plain.items()]
    tokenizer.normalizer = normalizers.Sequence([*replacements, tokenizer.normalizer])
    return tokenizer


def gram_buckets(ids: Tensor) -> Tensor:
    """A place in the table for each token, and for each pair."""
    return torch.cat([ids, ids[:-1] * 40_009 + ids[1:] * 7 + 30_529]) % BUCKETS


class Encoded(NamedTuple):
    """A passage, a sentence at a time."""

    ids: list[list[int]]
    is_remembered: list[bool]
    is_dialogue: bool


class Judge(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        base = AutoModel.from_pretrained(BASE)
        self.embeddings, self.layers = base.embeddings, base.encoder.layer[:_LAYERS]
        self.embeddings.word_embeddings = PackedWords(base.embeddings.word_embeddings.weight.data)
        self.heads, width = base.config.num_attention_heads, base.config.hidden_size
        self.head_width = width // self.heads
        self.alone = nn.Linear(width, 2)  # how like a leak, and how unlike English, with no context
        self.remember = nn.GRUCell(width, MEMORY)
        self.in_context = nn.Sequential(nn.Linear(width + MEMORY, 128), nn.GELU(), nn.Linear(128, 1))
        self.register_buffer("grams", torch.zeros(BUCKETS))

    def encode(self, ids: Tensor, is_dialogue: Tensor, padding: Tensor | None = None) -> Tensor:
        """A vector for each token of a sentence, or of several that are padded to one length."""
        table = self.embeddings
        x = table.word_embeddings(ids) + table.position_embeddings(torch.arange(ids.shape[-1]))
        x = self._drop(table.LayerNorm(x + table.token_type_embeddings(is_dialogue)))
        for layer in self.layers:
            own, out = layer.attention.self, layer.attention.output
            x = out.LayerNorm(x + out.dense(self._attend(own.query(x), own.key(x), own.value(x), padding)))
            x = layer.output.LayerNorm(x + self._drop(layer.output.dense(functional.gelu(layer.intermediate.dense(x)))))
        return x

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, padding: Tensor | None) -> Tensor:
        """Written out, because on sentences this short torch's own kernel takes half of the time to train."""
        sentences = query.shape[:-2]
        query, key, value = (
            part.reshape(*sentences, -1, self.heads, self.head_width).transpose(-3, -2) for part in (query, key, value)
        )
        weights = (query @ key.transpose(-2, -1)).float() * self.head_width**-0.5
        if padding is not None:
            weights = weights.masked_fill(padding[:, None, None], -torch.inf)
        return (weights.softmax(-1) @ value).transpose(-3, -2).reshape(*sentences, -1, self.heads * self.head_width)

    def score(self, vectors: Tensor, memories: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """In context, alone, and foreignness."""
        alone, foreignness = self.alone(vectors).unbind(-1)
        return alone + self.in_context(torch.cat([vectors, memories], -1))[:, 0], alone, foreignness

    def forward(self, ids: Tensor, is_dialogue: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """One sentence, as the tap runs it."""
        vector = self.encode(ids, is_dialogue).mean(0, keepdim=True)
        score, _, foreignness = self.score(vector, memory)
        words = self.grams[gram_buckets(ids)].sum() / torch.ones_like(ids).sum().sqrt()
        return score + words, foreignness, self.remember(vector, memory)

    def read_passages(self, passages: list[Encoded]) -> tuple[Tensor, Tensor, Tensor]:
        """`score` for every sentence of a batch."""
        sentences = [(ids, passage.is_dialogue) for passage in passages for ids in passage.ids]
        # Sentences of like length go together, so that little is padding.
        order = torch.tensor([len(ids) for ids, _ in sentences]).argsort()
        groups = [self._vectors([sentences[at] for at in group]) for group in order.chunk(_GROUPS)]
        vectors = torch.cat(groups)[order.argsort()]
        return self.score(self._drop(vectors), self._memories(vectors, passages))

    def _vectors(self, sentences: list[tuple[list[int], bool]]) -> Tensor:
        ids = nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids, _ in sentences], batch_first=True)
        is_dialogue, is_token = torch.tensor([[int(is_dialogue)] for _, is_dialogue in sentences]), ids != _PAD
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training and _HAS_BFLOAT16):
            tokens = self.encode(ids, is_dialogue, ~is_token)
        return (tokens * is_token[..., None]).sum(1) / is_token.sum(1, keepdim=True)

    def _memories(self, vectors: Tensor, passages: list[Encoded]) -> Tensor:
        """What is remembered before each sentence."""
        lengths = [len(passage.ids) for passage in passages]
        steps = nn.utils.rnn.pad_sequence(list(vectors.split(lengths)))
        is_remembered = nn.utils.rnn.pad_sequence([torch.tensor(passage.is_remembered) for passage in passages])
        memories = [vectors.new_zeros(len(passages), MEMORY)]
        for step, is_kept in zip(steps[:-1], is_remembered[:-1], strict=True):
            memories.append(torch.where(is_kept[:, None], self.remember(step, memories[-1]), memories[-1]))
        return torch.cat([row[:length] for row, length in zip(torch.stack(memories, 1), lengths, strict=True)])

    def _drop(self, x: Tensor) -> Tensor:
        return functional.dropout(x, _DROPOUT, self.training)
