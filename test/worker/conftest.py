import pytest
import torch
from accelerate import Accelerator
from transformers import AutoConfig

from postbag_worker import step
from postbag_worker.policy import Policy

MODULES = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
SHAPE = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}


@pytest.fixture
def setup_for(tmp_path):
    """A tiny model with random weights, which the seed makes the same every time."""

    def setup_for(model_type="llama", dropout=0.0, shape=SHAPE, **more):
        if model_type == "granitemoehybrid":
            plain = {"layer_types": ["attention"] * 2, "num_local_experts": 0, "position_embedding_type": "rope"}
            shape = {**shape, **plain, "shared_intermediate_size": 64, "attention_multiplier": 0.2, "mamba_n_heads": 4}
        config = AutoConfig.for_model(
            model_type, vocab_size=24, num_key_value_heads=2, eos_token_id=2, initializer_range=0.2, **shape
        )
        config.save_pretrained(tmp_path / "model")
        lora = {"rank": 4, "alpha": 8, "dropout": dropout, "modules": MODULES, "layerShare": 1}
        model = str(tmp_path / "model")
        exact = {"randomWeights": True, "fullPrecision": True, "seed": 1}
        return {"model": model, "lora": lora, "maxTokens": 200, **exact, **more}

    return setup_for


@pytest.fixture
def policy_for(setup_for):
    def policy_for(**options):
        policy = Policy(setup_for(**options), Accelerator(cpu=True))
        # A new adapter's second factor is zero, which would leave the first without any gradient.
        for name, parameter in policy.model.named_parameters():
            if "lora_B" in name:
                torch.nn.init.normal_(parameter, std=0.1)
        return policy

    return policy_for


@pytest.fixture
def gradient_of(monkeypatch):
    """Takes a step without applying it, and returns the gradient of each update in one row."""

    def gradient_of(policy, batch):
        rows = []

        def keep(policy, _rate):
            rows.append(torch.cat([each.grad.flatten() for each in policy.model.parameters() if each.requires_grad]))
            policy.optimizer.zero_grad()
            return 0.0

        monkeypatch.setattr(step, "apply_gradient", keep)
        step.take_step(policy, {"objective": "grpo", "learningRate": 0, "seed": 5, **batch})
        return torch.stack(rows)

    return gradient_of
