"""Writes an adapter in PEFT's format for vLLM, and in GGUF for llama.cpp."""

import re
from pathlib import Path
from typing import Any

import gguf
from safetensors.torch import save_file
from torch import Tensor

PEFT_FILE = "adapter_model.safetensors"
GGUF_FILE = "adapter.gguf"
GGUF_NAMES = {
    "q_proj": "attn_q",
    "k_proj": "attn_k",
    "v_proj": "attn_v",
    "o_proj": "attn_output",
    "gate_proj": "ffn_gate",
    "up_proj": "ffn_up",
    "down_proj": "ffn_down",
}
GRANITE = "granitemoehybrid"
# Granite has one matrix for the gate and the way up, in that order.
GRANITE_MODULES = {"gate_proj": "input_linear", "up_proj": "input_linear", "down_proj": "output_linear"}
PEFT_NAME = re.compile(r"layers\.(\d+)\.\w+\.(\w+)\.lora_([AB])\.weight")


def adapted_modules(config: Any, modules: list[str]) -> list[str]:
    """A model's own names for modules that are named as in Llama."""
    own = GRANITE_MODULES if config.model_type == GRANITE else {}
    return list(dict.fromkeys(own.get(module, module) for module in modules))


def write_peft(folder: Path, weights: dict[str, Tensor], lora_config: Any) -> None:
    lora_config.save_pretrained(folder)
    save_file(weights, folder / PEFT_FILE)


def interleave_halves(weight: Tensor, heads: int) -> Tensor:
    """Permutes Q or K rows for RoPE: transformers pairs a head's two halves, llama.cpp's Llama neighbouring rows."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).transpose(1, 2).reshape(weight.shape)


def write_gguf(folder: Path, weights: dict[str, Tensor], config: Any, alpha: float) -> None:
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    writer = gguf.GGUFWriter(folder / GGUF_FILE, "granite" if config.model_type == GRANITE else config.model_type)
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    writer.add_float32(gguf.Keys.Adapter.LORA_ALPHA, alpha)
    for name, weight in weights.items():
        [(layer, module, factor)] = PEFT_NAME.findall(name)
        if config.model_type in ("llama", "smollm3", GRANITE) and factor == "B" and module in heads:
            weight = interleave_halves(weight, heads[module])
        parts = [usual for usual, own in GRANITE_MODULES.items() if own == module] or [module]
        pieces = weight.chunk(len(parts)) if factor == "B" else [weight] * len(parts)
        for part, piece in zip(parts, pieces, strict=True):
            writer.add_tensor(f"blk.{layer}.{GGUF_NAMES[part]}.weight.lora_{factor.lower()}", piece.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
