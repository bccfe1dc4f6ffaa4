"""One training step on a batch."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import DistributedType
from torch import Tensor
from torch.distributed.tensor import DTensor

from .attention import Prefix
from .loss import grpo_losses, kl_estimates
from .messages import Batch, RefusalError
from .packing import Pack, pack_groups, shared_prefix
from .policy import Policy

MAX_GRADIENT_NORM = 1.0


@dataclass
class Pass:
    """One pack's forward and backward pass in this process."""

    pack: Pack
    seed: int
    """A pack gets the same dropout in every update, under the reference adapter, and on any process."""
    counts: bool
    """False for a repeat that only keeps this process in step with the others."""
    old_t: Tensor | None = None
    reference_t: Tensor | None = None


def add_reference_logprobs(
    policy: Policy, batch: Batch, passes: list[Pass], shared: list[int], on_pass: Callable[[], None]
) -> None:
    folder = batch.get("reference")
    with torch.no_grad(), policy.weights_from(Path(folder)) if folder else nullcontext():
        torch.manual_seed(batch["seed"])
        prefix = policy.encode(shared)
        for each in passes:
            torch.manual_seed(each.seed)
            each.reference_t = policy.logprobs(each.pack, prefix)[0]
            on_pass()


def backward(policy: Policy, batch: Batch, each: Pass, prefix: Prefix | None, weight: float) -> Tensor:
    """Adds a pack's gradient. Returns the sums of loss, entropy and mismatch, and the number of compared tokens."""
    pack = each.pack
    torch.manual_seed(each.seed)
    new_t, entropy_t = policy.logprobs(pack, prefix)
    sampled_t = new_t.new_tensor(pack.sampled_t)
    if batch["objective"] == "supervised":
        losses_t = -new_t
    else:
        each.old_t = new_t.detach() if each.old_t is None else each.old_t
        losses_t = grpo_losses(new_t, each.old_t, sampled_t, new_t.new_tensor(pack.advantages_t))
    if each.reference_t is not None:
        losses_t = losses_t + batch["klWeight"] * kl_estimates(new_t, each.reference_t)
    if losses_t.requires_grad:
        policy.accelerator.backward(losses_t.sum() * weight)
    mismatches_t = (new_t - sampled_t).abs()
    sums = torch.stack([losses_t.sum(), entropy_t.sum(), mismatches_t.nansum(), (~mismatches_t.isnan()).sum()])
    return sums.detach()


def take_step(policy: Policy, batch: Batch, on_pass: Callable[[], None] = lambda: None) -> dict[str, float | None]:
    """Takes the batch's optimiser updates, and returns metrics from before the first one."""
    start = time.perf_counter()
    accelerator = policy.accelerator
    processes = accelerator.num_processes
    shares = batch.get("sharePrompt", True)
    # Several processes exchange gradients after each forward pass, so none of theirs can wait for the others' end.
    shared = shared_prefix(batch["groups"]) if shares and accelerator.distributed_type == DistributedType.NO else []
    packs = pack_groups(batch["groups"], policy.max_tokens if shares else 0, len(shared))
    if not packs:
        raise RefusalError("The batch has no sequences.")
    trained_tokens = sum(len(pack.targets_t) for pack in packs)
    # Every process must make the same number of passes. One that has run out repeats a pack, with no weight.
    places = range(accelerator.process_index, len(packs) + -len(packs) % processes, processes)
    passes = [Pass(packs[place % len(packs)], batch["seed"] + place, counts=place < len(packs)) for place in places]
    if batch.get("klWeight"):
        add_reference_logprobs(policy, batch, passes, shared, on_pass)
    updates = batch.get("updates", 1)
    sums = torch.zeros(4, device=accelerator.device)
    norms: list[float] = []
    if batch.get("freshOptimizer"):
        policy.optimizer.state.clear()

    for update in range(max(updates, 1)):
        torch.manual_seed(batch["seed"])
        with torch.set_grad_enabled(updates > 0):
            prefix = policy.encode(shared)
        for each in passes:
            # accelerate averages gradients over processes, and the loss is a mean over all their tokens.
            weight = each.counts * processes / trained_tokens
            with torch.set_grad_enabled(updates > 0):
                pack_sums = backward(policy, batch, each, prefix, weight)
            if update == 0:
                sums += each.counts * pack_sums
            on_pass()
        if prefix:
            prefix.backward()
        if updates:
            norms.append(apply_gradient(policy, batch["learningRate"]))

    loss, entropy, mismatch, compared = accelerator.reduce(sums, "sum").tolist()
    return {
        "loss": loss / trained_tokens,
        "entropy": entropy / trained_tokens,
        "logprobMismatch": mismatch / compared if compared else None,
        "gradientNorm": norms[0] if norms else None,
        "trainedTokens": trained_tokens,
        "encodedTokens": len(shared) + sum(len(pack.tokens_n) for pack in packs),
        "seconds": time.perf_counter() - start,
    }


def apply_gradient(policy: Policy, learning_rate: float) -> float:
    norm = policy.accelerator.clip_grad_norm_(policy.model.parameters(), MAX_GRADIENT_NORM)
    # Under FSDP the norm is itself spread over the processes.
    norm = norm.full_tensor() if isinstance(norm, DTensor) else norm
    if not torch.isfinite(norm):
        raise RefusalError("The gradient is not finite. Lower the learning rate.")
    for group in policy.optimizer.param_groups:
        group["lr"] = learning_rate
    policy.optimizer.step()
    policy.optimizer.zero_grad()
    return float(norm)
