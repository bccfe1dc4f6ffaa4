"""Refuses a model that cannot fit, before its weights are read."""

from typing import Any

import psutil
import torch
from transformers import AutoModelForCausalLM

from .export import adapted_modules
from .messages import RefusalError, Setup

GB = 1e9
RUNTIME_BYTES = 1 * GB
MAX_TRAINED_TOKENS_PER_PASS = 500


def estimate_bytes(config: Any, setup: Setup, dtype: torch.dtype, *, recomputes: bool, shards: int) -> float:
    """Peak memory of one process. With `recomputes`, only one layer's activations are kept at a time."""
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config)
    lora = setup["lora"]
    names = adapted_modules(config, lora["modules"])
    adapted = [module for name, module in model.named_modules() if name.rpartition(".")[2] in names]
    adapter = sum(lora["rank"] * (module.in_features + module.out_features) for module in adapted)
    layer = 12 * config.hidden_size + 6 * config.intermediate_size
    # Without recomputing, each adapted layer also keeps its attention weights, over half of the tokens on average.
    attention = config.num_attention_heads * setup["maxTokens"] / 2
    kept = config.hidden_size if recomputes else lora["layerShare"] * (layer + attention)
    weights_bytes = model.num_parameters() * dtype.itemsize
    # The adapter, its gradient and Adam's two moments are all 32-bit. So are the logits, which exist three times.
    adapter_bytes = 4 * 4 * adapter
    logits_bytes = 3 * 4 * MAX_TRAINED_TOKENS_PER_PASS * config.vocab_size
    activations_bytes = setup["maxTokens"] * (config.num_hidden_layers * kept + layer) * dtype.itemsize
    return float((weights_bytes + adapter_bytes) / shards + logits_bytes + activations_bytes + RUNTIME_BYTES)


def require_room(needed: float, device: torch.device, processes: int) -> None:
    on_gpu = device.type == "cuda"
    free = torch.cuda.mem_get_info(device)[0] if on_gpu else psutil.virtual_memory().available / processes
    if needed > free:
        raise RefusalError(
            f"Training this model needs about {needed / GB:.1f} GB of {'GPU ' if on_gpu else ''}memory for each "
            f"process, and {free / GB:.1f} GB are free. Use a smaller model, lower maxTokens, or shard it over "
            "several GPUs with TRAIN_SHARDING=fsdp."
        )
