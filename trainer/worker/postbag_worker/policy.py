"""The model with its adapter and optimiser, on whatever devices accelerate was started with."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator, DistributedType
from peft import LoraConfig, PeftModel, get_peft_model
from peft.tuners.lora import LoraLayer
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.distributed.checkpoint import state_dict as states
from torch.nn.functional import pad
from transformers import AutoConfig, AutoModelForCausalLM

from .attention import NAME as ATTENTION
from .attention import Prefix
from .export import adapted_modules, write_gguf, write_peft
from .memory import estimate_bytes, require_room
from .messages import RefusalError, Setup
from .packing import Pack

OPTIMIZER_FILE = "optimizer.pt"
# An adapter is served in 16 bits. Training goes on from all 32, or small updates would be rounded away.
EXACT_FILE = "exact.safetensors"
# The CPU's bfloat16 kernels are compiled for each length of input, so lengths are rounded up to few.
LENGTH_STEP = 32
WHOLE_ADAPTER = states.StateDictOptions(full_state_dict=True, cpu_offload=True, ignore_frozen_params=True)
SWAPPED_ADAPTER = states.StateDictOptions(full_state_dict=True, ignore_frozen_params=True, strict=False)


def saved_name(parameter: str) -> str:
    """PEFT leaves the adapter's name, "default", out of the names in its files."""
    return parameter.replace(".default", "")


def adapted_model(setup: Setup, config: Any, dtype: torch.dtype) -> Any:
    torch.manual_seed(setup["seed"])
    if setup.get("randomWeights"):
        base = AutoModelForCausalLM.from_config(config, dtype=dtype, attn_implementation=ATTENTION)
    else:
        base = AutoModelForCausalLM.from_pretrained(setup["model"], dtype=dtype, attn_implementation=ATTENTION)
    if "adapter" in setup:
        return PeftModel.from_pretrained(base, setup["adapter"], is_trainable=True, torch_device="cpu")
    lora = setup["lora"]
    layers = config.num_hidden_layers
    lora_config = LoraConfig(
        task_type="CAUSAL_LM",
        r=lora["rank"],
        lora_alpha=lora["alpha"],
        lora_dropout=lora["dropout"],
        target_modules=adapted_modules(config, lora["modules"]),
        layers_to_transform=list(range(int(layers * (1 - lora["layerShare"])), layers)),
    )
    return get_peft_model(base, lora_config)


class Policy:
    def __init__(self, setup: Setup, accelerator: Accelerator) -> None:
        on_gpu = accelerator.device.type == "cuda"
        if setup.get("needsGpu") and not on_gpu:
            raise RefusalError(
                "This preset needs a GPU, and PyTorch sees none. Use the cpu preset, or set TRAIN_PYTHON to a Python "
                "whose PyTorch has CUDA."
            )
        self.accelerator = accelerator
        self.max_tokens = setup["maxTokens"]
        self.config = AutoConfig.from_pretrained(setup["model"])
        # A CPU with bfloat16 instructions is several times as fast in bfloat16. Any other CPU is far slower in it.
        use_bfloat16 = (on_gpu or torch.cpu._is_avx512_bf16_supported()) and not setup.get("fullPrecision")
        self.dtype = torch.bfloat16 if use_bfloat16 else torch.float32
        shards = accelerator.num_processes if accelerator.distributed_type == DistributedType.FSDP else 1
        self.estimated_bytes = estimate_bytes(self.config, setup, self.dtype, recomputes=on_gpu, shards=shards)
        require_room(self.estimated_bytes, accelerator.device, accelerator.num_processes)

        self.peft_model = adapted_model(setup, self.config, self.dtype)
        for module in self.peft_model.modules():
            if isinstance(module, LoraLayer):
                # PEFT would copy each input to float32, only for autocast to copy it back.
                module.cast_input_dtype_enabled = False
        if on_gpu:
            self.peft_model.gradient_checkpointing_enable({"use_reentrant": False})
        trainable = [parameter for parameter in self.peft_model.parameters() if parameter.requires_grad]
        self.model, self.optimizer = accelerator.prepare(self.peft_model, torch.optim.AdamW(trainable, weight_decay=0))
        self.model.train()
        if setup.get("keepOptimizer"):
            self.load_weights(Path(setup["adapter"]))
            saved = torch.load(Path(setup["adapter"], OPTIMIZER_FILE))
            states.set_optimizer_state_dict(self.model, self.optimizer.optimizer, saved, options=WHOLE_ADAPTER)

    def forward(self, tokens: list[int], positions: list[int], kept_k: Tensor, **options: Any) -> Tensor:
        """The logits at the places `kept_k`. The adapter multiplies in the base model's precision."""
        device = self.accelerator.device
        with torch.autocast(device.type, torch.bfloat16, enabled=self.dtype == torch.bfloat16, cache_enabled=False):
            logits_kv: Tensor = self.model(
                input_ids=torch.tensor([tokens], device=device),
                position_ids=torch.tensor([positions], device=device),
                logits_to_keep=kept_k,
                use_cache=False,
                **options,
            ).logits[0]
        return logits_kv

    def encode(self, tokens: list[int]) -> Prefix | None:
        if not tokens:
            return None
        prefix = Prefix(tokens)
        self.forward(tokens, list(range(len(tokens))), torch.tensor([0]), encoding=prefix)
        prefix.cut_off()
        return prefix

    def logprobs(self, pack: Pack, prefix: Prefix | None = None) -> tuple[Tensor, Tensor]:
        """The log-probability of each trained token, and the entropy there. No other position gets logits."""
        device = self.accelerator.device
        kept_k, rows_t = torch.tensor(pack.predictors_t, device=device).unique(return_inverse=True)
        padding = [0] * (-len(pack.tokens_n) % LENGTH_STEP)
        visible_nk, bias_nk = pack.visible_nk(), None
        if visible_nk is not None:
            # Padding sees everything before it, and nothing sees the padding.
            visible_nk = pad(pad(visible_nk, (0, 0, 0, len(padding)), value=True), (0, len(padding))).to(device)
            bias_nk = torch.where(visible_nk, 0, -torch.inf).to(self.dtype)
        tokens, positions = pack.tokens_n + padding, pack.positions_n + padding
        logits_kv = self.forward(tokens, positions, kept_k, bias_nk=bias_nk, prefix=prefix)
        logprobs_kv = logits_kv.float().log_softmax(-1)
        with torch.no_grad():
            entropy_k = torch.special.entr(logprobs_kv.exp()).sum(-1)
        return logprobs_kv[rows_t, torch.tensor(pack.targets_t, device=device)], entropy_k[rows_t]

    def load_weights(self, folder: Path) -> None:
        saved = load_file(folder / EXACT_FILE)
        names = [name for name in states.get_model_state_dict(self.model, options=SWAPPED_ADAPTER) if ".lora_" in name]
        weights: dict[str, Any] = {name: saved[saved_name(name)] for name in names}
        states.set_model_state_dict(self.model, weights, options=SWAPPED_ADAPTER)

    @contextmanager
    def weights_from(self, folder: Path) -> Iterator[None]:
        """Swaps a saved adapter's weights in for a while. Every process must call it, to exchange shards."""
        own: dict[str, Any] = states.get_model_state_dict(self.model, options=SWAPPED_ADAPTER)
        own = {name: weight.clone() for name, weight in own.items() if ".lora_" in name}
        self.load_weights(folder)
        try:
            yield
        finally:
            states.set_model_state_dict(self.model, own, options=SWAPPED_ADAPTER)

    def save(self, folder: Path) -> None:
        """Writes the adapter and optimiser, and syncs them to disk. Every process must call it, to gather shards."""
        whole: dict[str, Any] = states.get_model_state_dict(self.model, options=WHOLE_ADAPTER)
        optimizer = states.get_optimizer_state_dict(self.model, self.optimizer.optimizer, options=WHOLE_ADAPTER)
        if not self.accelerator.is_main_process:
            return
        weights = {saved_name(name): weight for name, weight in whole.items() if ".lora_" in name}
        lora_config = self.peft_model.peft_config["default"]
        folder.mkdir(parents=True, exist_ok=True)
        save_file(weights, folder / EXACT_FILE)
        halved = {name: weight.half() for name, weight in weights.items()}
        write_peft(folder, halved, lora_config)
        write_gguf(folder, halved, self.config, lora_config.lora_alpha)
        torch.save(optimizer, folder / OPTIMIZER_FILE)
        for path in folder.iterdir():
            with path.open("rb") as file:
                os.fsync(file.fileno())
