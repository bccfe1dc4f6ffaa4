"""Writes the mean of an adapter and one that went on from it, as in WiSE-FT (arXiv 2109.01903).

Usage: python average_adapters.py FIRST SECOND OUT
"""

import shutil
import sys
from pathlib import Path

from gguf import GGUFReader
from safetensors.numpy import load_file, save_file

PEFT_FILE, GGUF_FILE = "adapter_model.safetensors", "adapter.gguf"


def mean(one, other):
    return ((one.astype("f4") + other.astype("f4")) / 2).astype(one.dtype)


first, second, out = map(Path, sys.argv[1:])
earlier, later = load_file(first / PEFT_FILE), load_file(second / PEFT_FILE)
save_file({name: mean(earlier[name], later[name]) for name in earlier}, out / PEFT_FILE, metadata={"format": "pt"})

shutil.copy(second / GGUF_FILE, out / GGUF_FILE)
earlier = {tensor.name: tensor.data for tensor in GGUFReader(first / GGUF_FILE).tensors}
written = GGUFReader(out / GGUF_FILE, "r+")
for tensor in written.tensors:
    tensor.data[...] = mean(tensor.data, earlier[tensor.name])
written.data.flush()
