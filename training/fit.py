"""Fits the encoder, and then the weights of words."""

import random
import time

import numpy as np
import torch
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy
from transformers import get_linear_schedule_with_warmup

from worldos_mcp_tap.judge.network import token_ids

from .data import Passage, Sentence, scattered
from .network import BUCKETS, Encoded, Judge, gram_buckets

_PASSAGES_A_STEP = 16
_ENCODER_RATE, _HEAD_RATE = 1.4e-4, 1e-3
_SWAPPED = 0.06  # of tokens, for random ones, so that no one word carries a verdict and a rare one is not suspect
_FIRST_WORD = 2000  # in the vocabulary, after its special tokens and single characters
_WORDS_SHARE = 0.5  # of their own log odds, which the encoder's partly repeat


def fit_encoder(
    judge: Judge, tokenizer: Tokenizer, passages: list[Passage], loose: list[Sentence], epochs: int
) -> None:
    chance, words = random.Random(0), range(_FIRST_WORD, tokenizer.get_vocab_size())
    encoder = [*judge.embeddings.parameters(), *judge.layers.parameters()]
    heads = [p for head in (judge.alone, judge.remember, judge.in_context) for p in head.parameters()]
    groups = [{"params": encoder, "lr": _ENCODER_RATE}, {"params": heads, "lr": _HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, fused=True)
    steps = epochs * -(-len(passages) // _PASSAGES_A_STEP)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 16, steps)

    def noisy(sentence: Sentence) -> list[int]:
        first, *middle, last = token_ids(tokenizer, sentence.text)
        share = _SWAPPED if len(middle) > 6 else 0
        return [first, *(chance.choice(words) if chance.random() < share else id for id in middle), last]

    def encoded(passage: Passage) -> Encoded:
        is_remembered = [sentence.is_remembered for sentence in passage.sentences]
        return Encoded(list(map(noisy, passage.sentences)), is_remembered, passage.kind == "dialogue")

    judge.train()
    for epoch in range(epochs):
        shuffled, losses, start = scattered(loose, passages, chance), [], time.monotonic()
        chance.shuffle(shuffled)
        for at in range(0, len(shuffled), _PASSAGES_A_STEP):
            batch = shuffled[at : at + _PASSAGES_A_STEP]
            loss = _loss(batch, *judge.read_passages(list(map(encoded, batch))))
            loss.backward()
            torch.nn.utils.clip_grad_norm_([*encoder, *heads], 1)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        print(f"epoch {epoch + 1}: loss {np.mean(losses):.4f} in {time.monotonic() - start:.0f} s", flush=True)
    judge.eval()


def _loss(batch: list[Passage], in_context: Tensor, alone: Tensor, foreignness: Tensor) -> Tensor:
    is_foreign = torch.tensor([float(passage.is_foreign) for passage in batch for _ in passage.sentences])
    is_leak = torch.tensor(
        [float(s.is_leak and not passage.is_foreign) for passage in batch for s in passage.sentences]
    )
    return (
        cross_entropy(in_context, is_leak)
        + (cross_entropy(alone, is_leak) + cross_entropy(foreignness, is_foreign)) / 2
    )


def fit_words(judge: Judge, tokenizer: Tokenizer, passages: list[Passage], loose: list[Sentence]) -> None:
    sentences = loose + [sentence for passage in passages if not passage.is_foreign for sentence in passage.sentences]
    all_ids = [torch.tensor(token_ids(tokenizer, sentence.text)) for sentence in sentences]
    buckets = [gram_buckets(ids).numpy() for ids in all_ids]
    values = np.concatenate([np.full(len(row), len(ids) ** -0.5) for row, ids in zip(buckets, all_ids, strict=True)])
    counts = csr_matrix((values, np.concatenate(buckets), np.cumsum([0, *map(len, buckets)])), (len(buckets), BUCKETS))
    counts.sum_duplicates()
    model = LogisticRegression(C=10, fit_intercept=False, solver="liblinear")
    model.fit(counts, [sentence.is_leak for sentence in sentences])
    judge.grams.copy_(torch.tensor(model.coef_[0]) * _WORDS_SHARE)
