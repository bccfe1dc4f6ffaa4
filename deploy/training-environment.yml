# What the gradient worker needs on a CPU, and the tools that check it. For a GPU, see docs/training.md.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pytorch-cpu=2.10
  - transformers=5.17
  - peft=0.18
  - accelerate=1.13
  - gguf=0.17
  - psutil=7
  - mypy=1.20
  - pytest=9
  - ruff=0.16
