"""Times the gradient worker on a GPU, with random weights of Qwen2.5-14B's shape and the qwen-14b preset's LoRA.

Usage: PYTHONPATH=trainer/worker python bench/scripts/qwen_shape.py
"""

import json
import random
import tempfile
import time
from pathlib import Path

import torch
from accelerate import Accelerator
from transformers import AutoConfig

from postbag_worker.policy import Policy
from postbag_worker.step import take_step

VOCABULARY = 152_064
SHAPE = {"hidden_size": 5120, "intermediate_size": 13824, "num_hidden_layers": 48, "num_attention_heads": 40}
ATTENTION = ["q_proj", "k_proj", "v_proj", "o_proj"]
LORA = {"rank": 64, "alpha": 128, "dropout": 0.05, "modules": ATTENTION, "layerShare": 1}


def group(prompt_tokens, reply_tokens, size):
    prompt = INSTRUCTIONS + random.choices(range(VOCABULARY), k=prompt_tokens - len(INSTRUCTIONS))
    mask = [0] * prompt_tokens + [1] * reply_tokens
    replies = [random.choices(range(VOCABULARY), k=reply_tokens) for _ in range(size)]
    return [{"tokens": prompt + reply, "mask": mask, "advantage": at % 2 - 0.5} for at, reply in enumerate(replies)]


random.seed(1)
INSTRUCTIONS = random.choices(range(VOCABULARY), k=800)
usual = [group(2500, 40, 4) for _ in range(8)]
STEPS = {
    "first call": {"groups": usual[:1]},
    "GRPO, 8 groups of 4": {"groups": usual},
    "the same, each prompt encoded 4 times": {"groups": usual, "sharePrompt": False},
    "SFT, 32 episodes": {"groups": [group(2500, 40, 1) for _ in range(32)], "objective": "supervised"},
    "a full window with long replies": {"groups": [group(6500, 400, 4)]},
}

with tempfile.TemporaryDirectory() as folder:
    AutoConfig.for_model("qwen2", vocab_size=VOCABULARY, num_key_value_heads=8, **SHAPE).save_pretrained(folder)
    setup = {"model": folder, "lora": LORA, "seed": 1, "maxTokens": 8192, "needsGpu": True, "randomWeights": True}
    # Drawing the weights on the CPU would take minutes.
    with torch.device("cuda"):
        policy = Policy(setup, Accelerator())
    print(torch.cuda.get_device_name(), f"estimated {policy.estimated_bytes / 1e9:.1f} GB", flush=True)
    for name, batch in STEPS.items():
        torch.cuda.reset_peak_memory_stats()
        metrics = take_step(policy, {"objective": "grpo", "learningRate": 1e-5, "seed": 1, **batch})
        print(name, json.dumps(metrics), f"peak {torch.cuda.max_memory_allocated() / 1e9:.1f} GB", flush=True)
    start = time.perf_counter()
    policy.save(Path(folder, "adapter"))
    sizes = {path.name: path.stat().st_size for path in Path(folder, "adapter").iterdir()}
    print(f"saved in {time.perf_counter() - start:.1f} s", sizes)
