"""Attention over a pack, whose tokens also see a prefix that is encoded once for the whole step."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "postbag"
# A CPU's kernel skips nothing under a mask, so queries go in blocks, each with only the keys up to its own end.
CPU_BLOCK_TOKENS = 256


@dataclass
class Prefix:
    """The keys and values of the tokens that all sequences of a step begin with, by layer."""

    tokens: list[int]
    encoded: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)
    cut: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict)
    """The same tensors, cut off from the graph. The packs' gradients gather here."""

    def cut_off(self) -> None:
        for layer, (key, value) in self.encoded.items():
            self.cut[layer] = (
                key.detach().requires_grad_(key.requires_grad),
                value.detach().requires_grad_(value.requires_grad),
            )

    def backward(self) -> None:
        """Takes the gathered gradients on through the prefix itself, so that the sum equals that of whole sequences."""
        pairs = [pair for layer in self.cut for pair in zip(self.encoded[layer], self.cut[layer], strict=True)]
        gathered = [(own, leaf.grad) for own, leaf in pairs if leaf.grad is not None]
        if gathered:
            torch.autograd.backward([own for own, _ in gathered], [gradient for _, gradient in gathered])


def fused(query: Tensor, key: Tensor, value: Tensor, bias_nk: Tensor | None, scale: float) -> Tensor:
    repeats = query.shape[1] // key.shape[1]
    key, value = key.repeat_interleave(repeats, 1), value.repeat_interleave(repeats, 1)
    return scaled_dot_product_attention(query, key, value, bias_nk, is_causal=bias_nk is None, scale=scale)


def plain(query: Tensor, key: Tensor, value: Tensor, bias_nk: Tensor, scale: float) -> Tensor:
    """The query heads that share a key head are stacked into one matrix."""
    stacked = query.reshape(key.shape[1], -1, query.shape[3])
    repeats = query.shape[1] // key.shape[1]
    scores = torch.baddbmm(bias_nk.repeat(repeats, 1), stacked, key[0].transpose(1, 2), alpha=scale)
    return (scores.softmax(-1) @ value[0]).reshape(query.shape)


def attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Takes three options of its own through the model: `bias_nk`, and `prefix` to read or `encoding` to fill."""
    bias_nk, prefix, encoding = options.get("bias_nk"), options.get("prefix"), options.get("encoding")
    if encoding:
        encoding.encoded.setdefault(module.layer_idx, (key, value))
    if prefix:
        earlier_key, earlier_value = prefix.cut[module.layer_idx]
        key, value = torch.cat([earlier_key, key], 2), torch.cat([earlier_value, value], 2)
    if query.is_cuda:
        return fused(query, key, value, bias_nk, options["scaling"]).transpose(1, 2), None

    queries, keys = query.shape[2], key.shape[2]
    if bias_nk is None:
        bias_nk = query.new_full((queries, keys), -torch.inf).triu(1)
    # In bfloat16 a CPU's fused kernel takes twice as long as plain products do.
    kernel = plain if value.dtype == torch.bfloat16 else fused
    mixed, start = [], 0
    for part in query.split(CPU_BLOCK_TOKENS, 2):
        end = start + part.shape[2]
        seen = keys - queries + end
        mixed.append(kernel(part, key[:, :, :seen], value[:, :, :seen], bias_nk[start:end, :seen], options["scaling"]))
        start = end
    return torch.cat(mixed, 2).transpose(1, 2), None


AttentionInterface.register(NAME, attend)
