"""GPT-2 and Llama in plain PyTorch, which has less to do for each token than transformers has.

Each takes the tokens that follow `position` others, and gives the logits of the last.
"""

from typing import Any

import torch
from torch.nn import functional

Weights = dict[str, Any]
Config = dict[str, Any]
Cache = dict[int, Any]
HEAD_WIDTH, ROOM = 64, 256


def heads(x: Any) -> Any:
    return x.view(1, len(x), -1, HEAD_WIDTH).transpose(1, 2)


def attend(cache: Cache, layer: int, position: int, q: Any, k: Any, v: Any) -> Any:
    if layer not in cache:
        cache[layer] = [k.new_empty(1, k.shape[1], ROOM, HEAD_WIDTH) for _ in "kv"]
    keys, values = (x[:, :, : position + k.shape[2]] for x in cache[layer])
    keys[:, :, position:], values[:, :, position:] = k, v
    joined = functional.scaled_dot_product_attention(
        q, keys, values, is_causal=position == 0, enable_gqa=q.shape[1] != k.shape[1]
    )
    return joined.transpose(1, 2).reshape(q.shape[2], -1)


def gpt2(config: Config, weights: Weights, cache: Cache, tokens: Any, position: int) -> Any:
    def dense(name: str, x: Any) -> Any:
        return torch.addmm(weights[f"{name}.bias"], x, weights[f"{name}.weight"])

    def norm(name: str, x: Any) -> Any:
        weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return functional.layer_norm(x, weight.shape, weight, bias)

    x = weights["wte.weight"][tokens] + weights["wpe.weight"][position : position + len(tokens)]
    for i in range(config["n_layer"]):
        qkv = dense(f"h.{i}.attn.c_attn", norm(f"h.{i}.ln_1", x)).chunk(3, 1)
        x = x + dense(f"h.{i}.attn.c_proj", attend(cache, i, position, *map(heads, qkv)))
        hidden = dense(f"h.{i}.mlp.c_fc", norm(f"h.{i}.ln_2", x))
        x = x + dense(f"h.{i}.mlp.c_proj", functional.gelu(hidden, approximate="tanh"))
    return functional.linear(norm("ln_f", x[-1:]), weights["wte.weight"])


def llama(config: Config, weights: Weights, cache: Cache, tokens: Any, position: int) -> Any:
    def dense(name: str, x: Any) -> Any:
        return functional.linear(x, weights[f"{name}.weight"])

    def norm(name: str, x: Any) -> Any:
        return functional.rms_norm(x, x.shape[-1:], weights[f"{name}.weight"], 1e-6)

    def rotate(x: Any) -> Any:
        first, second = x.chunk(2, -1)
        return x * cosines + torch.cat((-second, first), -1) * sines

    x = weights["embed_tokens.weight"][tokens]
    frequencies = 10000 ** -(torch.arange(0, HEAD_WIDTH, 2, device=x.device) / HEAD_WIDTH)
    positions = torch.arange(position, position + len(tokens), device=x.device)
    angles = (positions[:, None] * frequencies).repeat(1, 2)
    cosines, sines = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
    for i in range(config["num_hidden_layers"]):
        at = f"layers.{i}"
        h = norm(f"{at}.input_layernorm", x)
        q, k, v = (heads(dense(f"{at}.self_attn.{part}_proj", h)) for part in "qkv")
        x = x + dense(f"{at}.self_attn.o_proj", attend(cache, i, position, rotate(q), rotate(k), v))
        h = norm(f"{at}.post_attention_layernorm", x)
        h = functional.silu(dense(f"{at}.mlp.gate_proj", h)) * dense(f"{at}.mlp.up_proj", h)
        x = x + dense(f"{at}.mlp.down_proj", h)
    return dense("embed_tokens", norm("norm", x[-1:]))


FORWARD = {"gpt2": gpt2, "llama": llama}
