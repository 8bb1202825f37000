"""One forward pass of a Hugging Face model with random weights, as its users write it.

gsim-run --sample --profiler-range -- python transformer.py gpt2 8 1024
"""

from __future__ import annotations

import argparse

import torch
import transformers

CONFIGS = {
    "gpt2": transformers.GPT2Config(),
    "gpt2_large": transformers.GPT2Config(n_embd=1280, n_layer=36, n_head=20),
    "bert_large": transformers.BertConfig(
        hidden_size=1024, num_hidden_layers=24, num_attention_heads=16, intermediate_size=4096
    ),
}
TYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=CONFIGS)
    parser.add_argument("batch", type=int)
    parser.add_argument("tokens", type=int)
    parser.add_argument("--type", choices=TYPES, default="bf16")
    parser.add_argument("--attention", choices=["eager", "sdpa"], default="eager")
    options = parser.parse_args()
    torch.manual_seed(0)
    config = CONFIGS[options.model]
    model = transformers.AutoModel.from_config(config, attn_implementation=options.attention)
    model = model.to(TYPES[options.type]).cuda().eval()
    tokens = torch.randint(config.vocab_size, (options.batch, options.tokens)).cuda()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda.profiler.start()
    with torch.no_grad():
        start.record()
        states = model(tokens, use_cache=False).last_hidden_state
        end.record()
    torch.cuda.profiler.stop()
    # The last layer normalises, so anything else here is a wrong result.
    deviation = states[0].cpu().float().std().item()
    assert 0.9 < deviation < 1.1, deviation
    print(f"{start.elapsed_time(end):.3f} ms")
    print(f"{torch.cuda.max_memory_reserved() >> 20} MiB on the device")


if __name__ == "__main__":
    main()
