import math

import pytest
import torch
from torch.testing import assert_close

from postbag_worker.loss import grpo_losses, kl_estimates
from postbag_worker.packing import Pack, pack_groups
from postbag_worker.step import take_step

PROMPT = [3, 4, 5, 6, 7, 8]


def episode(advantage, *parts):
    """After the prompt, the parts are the model's and a tool's in turn."""
    tokens = [token for part in (PROMPT, *parts) for token in part]
    mask = [place % 2 for place, part in enumerate((PROMPT, *parts)) for _ in part]
    return {"tokens": tokens, "mask": mask, "advantage": advantage}


GROUP = [
    episode(1.0, [9, 10, 2]),
    episode(-0.5, [9, 11, 2], [12, 13, 14], [15, 2]),
    episode(-1.5, [16, 2]),
    episode(1.0, [9, 10, 2]),
]


def test_loss_and_gradient_match_a_case_worked_by_hand():
    # new, old, sampler, advantage, loss, gradient by the new log-probability
    cases = [
        (0.5, 0.5, 0.5, 2, -2, -2),
        (0.55, 0.5, 0.5, 1, -1.1, -1.1),
        (0.8, 0.5, 0.5, 1, -1.28, 0),  # clipped above
        (0.8, 0.5, 0.5, -1, 1.6, 1.6),  # a move the wrong way is never clipped
        (0.2, 0.5, 0.5, -1, 0.8, 0),  # clipped below
        (0.2, 0.5, 0.5, 1, -0.4, -0.4),
        (0.3, 0.3, 0.6, 1, -0.5, -0.5),  # the sampler drew it twice too often
        (0.5, 0.5, 0.1, 1, -2, -2),  # a weight of 5 is capped
        (0.5, 0.5, math.nan, 1, -1, -1),
    ]
    new, old, sampled, advantages, losses, gradients = torch.tensor(cases).T
    new_t = new.log().requires_grad_()
    losses_t = grpo_losses(new_t, old.log(), sampled.log(), advantages)
    losses_t.sum().backward()
    assert_close(losses_t, losses)
    assert_close(new_t.grad, gradients)


def test_the_kl_estimate_matches_a_case_worked_by_hand():
    estimates = kl_estimates(torch.tensor([0.5, 0.25]).log(), torch.tensor([0.5, 0.5]).log())
    assert_close(estimates, torch.tensor([0, 1 - math.log(2)]))


def test_only_the_models_own_tokens_give_a_gradient(policy_for, gradient_of):
    policy = policy_for()
    trained = sum(sum(each["mask"]) for each in GROUP)
    for each in GROUP:
        tokens = torch.tensor(each["tokens"])
        logprobs = policy.model(tokens[None]).logits[0, :-1].log_softmax(-1).gather(1, tokens[1:, None])[:, 0]
        (-each["advantage"] * (logprobs * torch.tensor(each["mask"][1:])).sum() / trained).backward()
    expected = torch.cat([each.grad.flatten() for each in policy.model.parameters() if each.requires_grad])
    policy.optimizer.zero_grad()

    assert expected.abs().max() > 0.01
    assert_close(gradient_of(policy, {"groups": [GROUP]})[0], expected)


def test_logits_are_computed_only_where_a_token_is_trained(policy_for):
    policy, rows = policy_for(), []
    policy.model.get_output_embeddings().register_forward_hook(lambda _, __, logits: rows.append(logits.shape[1]))
    policy.logprobs(pack_groups([[GROUP[1]]], 100)[0])
    assert rows == [5]


@pytest.mark.parametrize("model_type", ["llama", "qwen2", "granitemoehybrid"])
@pytest.mark.parametrize("objective", ["grpo", "supervised"])
def test_the_shared_prompt_pass_equals_the_plain_one(policy_for, gradient_of, model_type, objective):
    policy, batch = policy_for(model_type=model_type), {"groups": [GROUP, GROUP[1:]], "objective": objective}
    assert_close(gradient_of(policy, batch), gradient_of(policy, {**batch, "sharePrompt": False}))


def test_16_bits_give_nearly_the_gradient_of_32(policy_for, gradient_of, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    exact, halved = policy_for(), policy_for(fullPrecision=False)
    halved.model.load_state_dict(exact.model.state_dict())
    assert {each.dtype for each in halved.model.parameters() if not each.requires_grad} == {torch.bfloat16}
    gradients = [gradient_of(policy, {"groups": [GROUP]}) for policy in (exact, halved)]
    assert torch.cosine_similarity(*gradients) > 0.99


def test_what_all_groups_begin_with_is_encoded_once_for_the_step(policy_for):
    groups = [[episode(1.0, [], [question] * 3, [9, 2])] for question in (20, 21, 22)]
    batch = {"objective": "supervised", "groups": groups, "learningRate": 0, "seed": 1}
    assert take_step(policy_for(), batch)["encodedTokens"] == len(PROMPT) + 3 * 4


def test_a_group_is_encoded_once_and_split_where_it_is_too_long():
    assert [len(pack.tokens_n) for pack in pack_groups([GROUP], 100)] == [15]
    assert [len(pack.tokens_n) for pack in pack_groups([GROUP], 10)] == [8, 13, 9]


@pytest.mark.parametrize("mask", [[0, 0, 0], [1, 0, 1], [0, 1]])
def test_a_sequence_that_cannot_be_trained_is_refused(mask):
    with pytest.raises(ValueError, match="a sequence needs"):
        Pack().add({"tokens": [3, 4, 5], "mask": mask, "advantage": 1})


def test_every_update_sees_the_dropout_of_the_old_log_probabilities(policy_for, gradient_of):
    policy = policy_for(dropout=0.3)
    first, second = gradient_of(policy, {"groups": [GROUP], "updates": 2})
    assert_close(first, second)
    assert not torch.allclose(first, gradient_of(policy, {"groups": [GROUP], "seed": 6})[0])


def test_the_kl_term_pulls_towards_the_starting_adapter_and_not_the_base_model(policy_for, tmp_path):
    policy = policy_for(dropout=0.1)
    policy.save(tmp_path / "start")
    batch = {"objective": "grpo", "groups": [[episode(0, [9, 10, 2])]], "learningRate": 0.001, "seed": 1}
    pull = {**batch, "klWeight": 1, "reference": str(tmp_path / "start")}
    assert take_step(policy, {**pull, "updates": 0})["loss"] == 0

    take_step(policy, {**batch, "objective": "supervised", "updates": 8})
    moved = {name: weight.clone() for name, weight in policy.model.state_dict().items()}
    assert take_step(policy, {**pull, "updates": 0})["loss"] > 0.01
    assert_close(policy.model.state_dict(), moved)
    losses = [take_step(policy, {**pull, "freshOptimizer": step == 0})["loss"] for step in range(15)]
    assert losses[-1] < losses[0] / 4


def test_an_unsampled_sequence_with_an_advantage_of_one_is_a_supervised_term(policy_for, gradient_of):
    policy, batch = policy_for(), {"groups": [[episode(1.0, [9, 10, 2])]]}
    assert_close(gradient_of(policy, batch), gradient_of(policy, {**batch, "objective": "supervised"}))


def test_the_mismatch_counts_only_tokens_that_the_sampler_scored(policy_for):
    policy = policy_for()
    own = policy.logprobs(pack_groups([[GROUP[0]]], 100)[0])[0].tolist()
    sequence = {**GROUP[0], "sampled": [own[0] + 0.1, None, own[2] - 0.3]}
    batch = {"objective": "grpo", "groups": [[sequence]], "learningRate": 0, "seed": 1, "updates": 0}
    assert take_step(policy, batch)["logprobMismatch"] == pytest.approx(0.2, abs=1e-5)


def test_a_tiny_policy_learns_a_toy_reward(policy_for):
    """It is rewarded for repeating the prompt's last token, and for nothing else."""
    policy, cues = policy_for(), (9, 15)

    def chances(cue):
        with torch.no_grad():
            return policy.model(torch.tensor([[*PROMPT, cue]])).logits[0, -1].softmax(-1)

    assert max(chances(cue)[cue] for cue in cues) < 0.2
    for seed in range(60):
        groups = []
        for cue in cues:
            replies = torch.multinomial(chances(cue), 16, replacement=True).tolist()
            centre = replies.count(cue) / len(replies)
            groups.append([episode((reply == cue) - centre, [], [cue], [reply]) for reply in replies])
        take_step(policy, {"objective": "grpo", "groups": groups, "learningRate": 0.005, "seed": seed})
    assert min(chances(cue)[cue] for cue in cues) > 0.8
