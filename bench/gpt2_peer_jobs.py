"""The peers' side of gpt2_peers.py. Each job imports only what it needs, since it is timed as a process."""

import json
import sys
import time

import torch

# Headlight's standard probe for GPT-2.
PERIODS = (25, 37, 50)
SEQUENCES = 2


def query_scores(pattern: torch.Tensor, tokens: torch.Tensor, period: int) -> dict[str, torch.Tensor]:
    """Each score as [head, query], over the queries that count. The pattern is [batch, head, query, key]."""
    same = tokens[:, :, None] == tokens[:, None, :]
    follows = torch.nn.functional.pad(same[..., :-1], (1, 0)).tril()
    by_head = pattern.transpose(0, 1)
    entropy = torch.special.entr(by_head).sum(-1)[..., 2:]
    scores = {
        "shift": by_head.diagonal(-1, -2, -1)[..., 1:].flatten(1),
        "current": by_head.diagonal(0, -2, -1)[..., 2:].flatten(1),
        "sink": by_head[..., 2:, 0].flatten(1),
        "idle_sink": by_head[..., 2 : period + 1, 0].flatten(1),
        "uniform": (entropy / torch.arange(3, tokens.shape[1] + 1).log()).flatten(1),
    }
    for name, keys in {"duplicate": same.tril(-1), "induction": follows}.items():
        scores[name] = (by_head * keys).sum(-1)[:, keys.any(-1)]
    return scores


def inspect(name: str, *flags: str) -> None:
    from transformer_lens import TransformerBridge

    copying = "--scores-only" not in flags
    model = TransformerBridge.boot_transformers(name, device="cpu")
    if copying:  # needs the norms' gains folded into the weights; patterns do not
        model.enable_compatibility_mode(disable_warnings=True)

    def patterns(tokens: torch.Tensor) -> list[torch.Tensor]:
        names = [f"blocks.{layer}.attn.hook_pattern" for layer in range(model.cfg.n_layers)]
        _, cache = model.run_with_cache(tokens, names_filter=names, stop_at_layer=len(names))  # no logits
        return [cache[name] for name in names]

    layers: list[list[dict[str, torch.Tensor]]] = [[] for _ in range(model.cfg.n_layers)]
    for period in PERIODS:
        drawn = torch.stack([1000 + torch.randperm(9000)[:period] for _ in range(SEQUENCES)])
        tokens = torch.cat([torch.full((SEQUENCES, 1), model.tokenizer.bos_token_id), drawn, drawn], dim=1)
        for parts, pattern in zip(layers, patterns(tokens), strict=True):
            parts.append(query_scores(pattern, tokens, period))
    scores = {
        score: torch.stack([torch.cat([part[score] for part in parts], 1).mean(1) for parts in layers])
        for score in layers[0][0]
    }
    if copying:
        eigenvalues = (model.OV @ (model.W_U @ model.W_E)).eigenvalues  # those of W_E OV W_U, for far less
        scores["copying"] = eigenvalues.sum(-1).real / eigenvalues.abs().sum(-1)
    heads = [
        {"layer": layer, "head": head, "scores": {score: scores[score][layer, head].item() for score in scores}}
        for layer in range(model.cfg.n_layers)
        for head in range(model.cfg.n_heads)
    ]
    print(json.dumps({"heads": heads}))


def generate(name: str, prompt: str, new_tokens: str) -> None:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    model, tokenizer = (AutoModelForCausalLM.from_pretrained(name), AutoTokenizer.from_pretrained(name))
    inputs = tokenizer(prompt, return_tensors="pt")
    model.generate(**inputs, max_new_tokens=2, do_sample=False)  # warms up, and pages the weights in
    start = time.perf_counter()
    tokens = model.generate(**inputs, max_new_tokens=int(new_tokens), do_sample=False)[0]
    seconds = time.perf_counter() - start
    count = len(tokens) - inputs["input_ids"].shape[1]
    print(tokenizer.decode(tokens))
    print(f"{count} tokens, {count / seconds:.1f} a second", file=sys.stderr)


if __name__ == "__main__":
    torch.manual_seed(0)
    with torch.no_grad():
        if sys.argv[1] == "inspect":
            inspect(*sys.argv[2:])
        else:
            generate(*sys.argv[2:])
