"""Saves tiny random checkpoints of Qwen, SmolLM3 and Granite in FOLDER, and transformers' output in references.json."""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM, Qwen2Tokenizer

MESSAGES = [
    {"role": "system", "content": "Answer from the mail."},
    {"role": "user", "content": "Zoë's 27\" monitor cost $1,250.\n\nWhat did it cost?"},
]

# The turns of Qwen's templates, without their tool calls. Qwen3 is kept from thinking by an empty <think> block.
CHATML = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message.role + '\\n' + message.content + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}"
)
NO_THINKING = (
    "{% if enable_thinking is defined and enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}"
)
TEMPLATES = {"qwen2": CHATML + "{% endif %}", "qwen3": CHATML + NO_THINKING + "{% endif %}"}
TEMPLATES["smollm3"] = TEMPLATES["qwen3"]
TEMPLATES["granitemoehybrid"] = TEMPLATES["qwen2"].replace("<|im_start|>", "<|start_of_role|>")
GRANITE = {
    **{"layer_types": ["attention"] * 2, "num_local_experts": 0, "position_embedding_type": "rope", "mamba_n_heads": 4},
    **{"embedding_multiplier": 3, "residual_multiplier": 0.6, "attention_multiplier": 0.1, "logits_scaling": 0.8},
    "shared_intermediate_size": 160,
}


def make_tokenizer(architecture):
    tokenizer = Qwen2Tokenizer().train_new_from_iterator([message["content"] for message in MESSAGES], 280)
    tokenizer.add_special_tokens(
        {"eos_token": "<|im_end|>", "extra_special_tokens": ["<|im_start|>", "<|start_of_role|>"]}
    )
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.chat_template = TEMPLATES[architecture]
    return tokenizer


def make_checkpoint(folder, architecture, tied):
    tokenizer = make_tokenizer(architecture)
    config = AutoConfig.for_model(
        architecture,
        # As in Qwen, the embedding has more rows than there are tokens, and Qwen3's heads have a size of their own.
        vocab_size=320,
        **({"head_dim": 64} if architecture == "qwen3" else {}),
        **(GRANITE if architecture == "granitemoehybrid" else {}),
        hidden_size=128,
        intermediate_size=192,
        # Every fourth layer of SmolLM3 has no position encoding.
        num_hidden_layers=4 if architecture == "smollm3" else 2,
        pad_token_id=None,
        num_attention_heads=4,
        num_key_value_heads=2,
        rope_parameters={"rope_type": "default", "rope_theta": 1e6},
        tie_word_embeddings=tied,
        eos_token_id=tokenizer.eos_token_id,
    )
    torch.manual_seed(1)
    model = AutoModelForCausalLM.from_config(config)
    # Norms and biases are drawn too, so that one that is lost in conversion changes the result.
    for name, weight in model.named_parameters():
        torch.nn.init.normal_(weight, *((1, 0.3) if "norm" in name else (0, 0.3 if "bias" in name else 0.1)))
    model.to(torch.bfloat16).save_pretrained(folder, max_shard_size="200kB")
    tokenizer.save_pretrained(folder)

    prompt = tokenizer.apply_chat_template(MESSAGES, add_generation_prompt=True, enable_thinking=False)["input_ids"]
    logprobs = model.float()(torch.tensor([prompt])).logits[0, -1].log_softmax(-1)
    return {"messages": MESSAGES, "prompt": prompt, "logprobs": logprobs.tolist()}


references = {}
for architecture in TEMPLATES:
    for embeddings in ["tied", "untied"]:
        name = f"{architecture}-{embeddings}"
        references[name] = make_checkpoint(Path(sys.argv[1]) / name, architecture, embeddings == "tied")
Path(sys.argv[1], "references.json").write_text(json.dumps(references))
