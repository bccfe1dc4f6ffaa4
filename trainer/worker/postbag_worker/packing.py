"""Packs sequences for one forward pass, encoding their shared prefix once, as Prefix Grouper does."""

from dataclasses import dataclass, field
from itertools import takewhile

import torch
from torch import Tensor

from .messages import Sequence


@dataclass
class Pack:
    """A tree of tokens in one row. Each token attends to its ancestors, so every path reads as its own sequence.

    Names end in their shape: n counts the row's tokens, and t the trained tokens of all sequences.
    """

    skipped: int = 0
    """The length of the step's prefix, which the row leaves out."""
    tokens_n: list[int] = field(default_factory=list)
    positions_n: list[int] = field(default_factory=list)
    parents_n: list[int] = field(default_factory=list)
    predictors_t: list[int] = field(default_factory=list)
    """Where in the row the token before each trained token is."""
    targets_t: list[int] = field(default_factory=list)
    advantages_t: list[float] = field(default_factory=list)
    sampled_t: list[float] = field(default_factory=list)
    """The sampler's log-probability of each trained token, or NaN where it gave none."""
    _children: dict[tuple[int, int], int] = field(default_factory=dict)

    def add(self, sequence: Sequence) -> None:
        tokens, mask = sequence["tokens"], sequence["mask"]
        if len(mask) != len(tokens) or not any(mask) or mask[0]:
            raise ValueError("a sequence needs a prompt, a produced token, and a mask as long as its tokens")
        trained = [position for position, produced in enumerate(mask) if produced]
        path = [-1]
        # Nothing is predicted from the last trained token, so it is not encoded.
        for position in range(self.skipped, trained[-1]):
            path.append(self._child(path[-1], tokens[position], position))
        for position, sampled in zip(trained, sequence.get("sampled", [None] * len(trained)), strict=True):
            self.predictors_t.append(path[position - self.skipped])
            self.targets_t.append(tokens[position])
            self.advantages_t.append(sequence["advantage"])
            self.sampled_t.append(torch.nan if sampled is None else sampled)

    def _child(self, parent: int, token: int, position: int) -> int:
        if (parent, token) not in self._children:
            self._children[parent, token] = len(self.tokens_n)
            self.tokens_n.append(token)
            self.positions_n.append(position)
            self.parents_n.append(parent)
        return self._children[parent, token]

    def visible_nk(self) -> Tensor | None:
        """Which tokens of the prefix and the row each token sees. None where the usual causal mask says that."""
        length = len(self.tokens_n)
        if self.positions_n[-1] == length - 1 and not self.skipped:
            return None
        visible_nn = torch.eye(length, dtype=torch.bool)
        for node, parent in enumerate(self.parents_n):
            if parent >= 0:
                visible_nn[node] |= visible_nn[parent]
        return torch.cat([visible_nn.new_ones(length, self.skipped), visible_nn], 1)

    def tokens_with(self, sequence: Sequence) -> int:
        """An upper bound on the length of the prefix and the row with this sequence added."""
        node, shared = -1, 0
        for token in sequence["tokens"][self.skipped :]:
            if (node, token) not in self._children:
                break
            node, shared = self._children[node, token], shared + 1
        return len(self.tokens_n) + len(sequence["tokens"]) - shared


def shared_prefix(groups: list[list[Sequence]]) -> list[int]:
    """What all groups begin with: the instructions and the tools. It ends before a token that a reply follows."""
    if len(groups) < 2:
        return []
    prompts = [each["tokens"][: each["mask"].index(1) - 1] for group in groups for each in group if any(each["mask"])]
    return [tokens[0] for tokens in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*prompts, strict=False))]


def pack_groups(groups: list[list[Sequence]], max_tokens: int, skipped: int = 0) -> list[Pack]:
    """One pack for each group, or more where it would pass `max_tokens`. A sequence is never split."""
    packs: list[Pack] = []
    for group in groups:
        for place, sequence in enumerate(group):
            if place == 0 or packs[-1].tokens_with(sequence) > max_tokens:
                packs.append(Pack(skipped))
            packs[-1].add(sequence)
    return packs
