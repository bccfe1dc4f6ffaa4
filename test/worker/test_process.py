import json
import os
import subprocess
import sys
from pathlib import Path

import gguf
import pytest
import torch
from accelerate import Accelerator
from safetensors.torch import load_file
from torch.testing import assert_close

import postbag_worker
from postbag_worker.messages import RefusalError
from postbag_worker.policy import Policy
from postbag_worker.step import take_step
from test_step import GROUP

BATCH = {"objective": "grpo", "groups": [GROUP, GROUP[1:], GROUP[:2]], "learningRate": 0.01, "seed": 3, "updates": 2}
QWEN_14B = {"hidden_size": 5120, "intermediate_size": 13824, "num_hidden_layers": 48, "num_attention_heads": 40}


def test_two_processes_on_a_saved_batch_equal_one(setup_for, tmp_path, monkeypatch):
    # Only a lone process encodes the prefix once, which would draw another dropout.
    monkeypatch.setattr("postbag_worker.step.shared_prefix", lambda _: [])
    setup = setup_for(dropout=0.1)
    reference = Policy(setup, Accelerator(cpu=True))
    take_step(reference, BATCH)
    reference.save(tmp_path / "reference")
    batch = {**BATCH, "klWeight": 0.5, "reference": str(tmp_path / "reference")}
    policy = Policy(setup, Accelerator(cpu=True))
    alone = take_step(policy, batch)
    policy.save(tmp_path / "one")

    (tmp_path / "batch.json").write_text(json.dumps({"setup": setup, "step": batch}))
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    worker = ["-m", "postbag_worker", "--batch", tmp_path / "batch.json", "--out", tmp_path / "two"]
    environment = {**os.environ, "PYTHONPATH": str(Path(postbag_worker.__file__).parents[1])}
    output = subprocess.run([sys.executable, *launcher, *worker], env=environment, capture_output=True, text=True)
    assert output.returncode == 0, output.stderr
    ready, together, _ = [reply["done"] for reply in map(json.loads, output.stdout.splitlines()) if "done" in reply]

    assert ready["processes"] == 2
    for figure in ("loss", "entropy", "gradientNorm", "trainedTokens"):
        assert together[figure] == pytest.approx(alone[figure], rel=1e-4)
    one, two = (load_file(tmp_path / name / "adapter_model.safetensors") for name in ("one", "two"))
    assert_close(two, one, atol=1e-4, rtol=0)


def test_a_step_after_loading_a_checkpoint_equals_one_without_the_break(setup_for, tmp_path):
    unbroken = Policy(setup_for(), Accelerator(cpu=True))
    take_step(unbroken, BATCH)
    unbroken.save(tmp_path / "first")
    resumed = Policy(setup_for(adapter=str(tmp_path / "first"), keepOptimizer=True), Accelerator(cpu=True))
    for policy in (unbroken, resumed):
        take_step(policy, {**BATCH, "groups": [GROUP[1:]]})
    assert_close(resumed.model.state_dict(), unbroken.model.state_dict())


def test_only_the_top_layers_are_adapted_and_qwen_rows_keep_their_order(setup_for, tmp_path):
    setup = setup_for(model_type="qwen2")
    setup["lora"] |= {"layerShare": 0.5, "modules": ["q_proj"]}
    policy = Policy(setup, Accelerator(cpu=True))
    take_step(policy, BATCH)
    policy.save(tmp_path / "out")
    written = {each.name: torch.tensor(each.data) for each in gguf.GGUFReader(tmp_path / "out/adapter.gguf").tensors}
    peft = load_file(tmp_path / "out/adapter_model.safetensors")
    name = "base_model.model.model.layers.1.self_attn.q_proj.lora_{}.weight"
    assert_close(written, {f"blk.1.attn_q.weight.lora_{part.lower()}": peft[name.format(part)] for part in "AB"})


def test_a_model_that_cannot_fit_is_refused_before_it_is_loaded(setup_for):
    with pytest.raises(RefusalError, match=r"needs about \d{4}\.\d GB"):
        Policy(setup_for(shape={**QWEN_14B, "num_hidden_layers": 1000}), Accelerator(cpu=True))


def test_a_preset_for_a_gpu_is_refused_without_one(setup_for):
    with pytest.raises(RefusalError, match="needs a GPU"):
        Policy(setup_for(needsGpu=True), Accelerator(cpu=True))
