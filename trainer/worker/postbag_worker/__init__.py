"""Takes LoRA steps on token ids. Rollouts, rewards and the schedule are the caller's."""
