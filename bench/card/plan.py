"""What a card is timed on. `python -m card.plan FOLDER` writes it out for the programs in C."""

import json
import sys
from dataclasses import asdict, dataclass
from math import prod
from pathlib import Path
from typing import Any

from operations.rows import ROWS, Input, Row, Shape, along, attention, dims, linear, matmul, row

SIZES = {"bool": 1, "f8_e4m3": 1, "f16": 2, "bf16": 2, "i32": 4, "f32": 4, "i64": 8}
VAST = (16384, 8192)  # ten times the cache of a large card
BUS = (8192, 8192)

LIMITS = (
    row("limit: the driver's copy", "cast_into", VAST, VAST),
    row("limit: upload", "upload", BUS),
    row("limit: download", "download", BUS),
)
LARGE_ROWS = (
    row("cast f32 to f16", "cast", Input(VAST), dtype="f16"),
    row("cast bf16 to f32", "cast", Input(VAST, "bf16")),
    Row(f"fill, {dims(VAST)}", "fill", (), VAST),
    row("transpose", "transpose", VAST),
    row("add", "add", VAST, VAST),
    row("add f16", "add", VAST, VAST, dtype="f16"),
    row("gelu", "gelu", VAST),
    row("sum", "sum_all", Input(VAST, below=1)),
    along("softmax", VAST, 1),
    row("layer_norm", "layer_norm", VAST, VAST[1:], VAST[1:]),
    row("rms_norm bf16", "rms_norm", VAST, VAST[1:], dtype="bf16"),
    *(matmul(4096, 4096, 4096, dtype) for dtype in ("f32", "f16", "bf16")),
    linear(512, 4096, 11008, "f16"),
    linear(1, 8192, 28672, "f16"),
    attention("long prompt", (1, 32, 2048, 128), (1, 32, 2048, 128), causal=True),
)
SWEPT = (matmul(1024, 1024, 1024), matmul(4096, 4096, 4096), matmul(4096, 4096, 4096, "f16"))
SAME_SIZE = {"cast", "transpose", "add", "gelu", "relu", "chain", "softmax", "layer_norm"}
SAME_SIZE |= {"rms_norm"}


def work(row: Row) -> tuple[int, str]:
    """The least that the row must compute or move, where that is plain."""
    read = sum(prod(x.shape) * SIZES[x.dtype] for x in row.inputs)
    if row.flops:
        return row.flops, "FLOP" if row.dtype == "f32" else f"FLOP in {row.dtype}"
    if row.op in SAME_SIZE:
        return read + prod(row.inputs[0].shape) * SIZES[row.dtype], "B"
    if row.op == "fill":
        return prod(row.numbers) * SIZES[row.dtype], "B"
    if row.op in ("upload", "download"):
        return read, "B across the bus"
    return (read, "B") if row.op in ("cast_into", "sum_all", "linear") else (0, "")


def line_of(row: Row) -> str:
    """As ops.c reads it."""
    amount, unit = work(row)
    more = {"numbers": [*map(int, row.numbers)], "work": amount, "unit": unit}
    return json.dumps(asdict(row) | more) + "\n"


@dataclass(frozen=True)
class Model:
    name: str
    dtype: str
    config: dict[str, Any]
    shapes: dict[str, Shape]


def gpt2(width: int = 768, layers: int = 12) -> Model:
    shapes: dict[str, Shape] = {"wte.weight": (50257, width), "wpe.weight": (1024, width)}
    parts: dict[str, Shape] = {"ln_1": (1,), "attn.c_attn": (1, 3), "attn.c_proj": (1, 1)}
    parts |= {"ln_2": (1,), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    named = {f"h.{i}.{part}": widths for i in range(layers) for part, widths in parts.items()}
    for name, widths in (named | {"ln_f": (1,)}).items():
        shapes[f"{name}.weight"] = tuple(width * n for n in widths)
        shapes[f"{name}.bias"] = (width * widths[-1],)
    config = {"model_type": "gpt2", "n_embd": width, "n_layer": layers, "n_head": width // 64}
    return Model("GPT-2, f32", "f32", config, shapes)


def llama(width: int = 960, mlp: int = 2560, layers: int = 32, key_heads: int = 5) -> Model:
    shapes: dict[str, Shape] = {"embed_tokens.weight": (49152, width), "norm.weight": (width,)}
    parts: dict[str, Shape] = {"input_layernorm": (width,), "post_attention_layernorm": (width,)}
    parts |= {
        f"self_attn.{x}_proj": (width if x in "qo" else 64 * key_heads, width) for x in "qkvo"
    }
    parts |= {"mlp.gate_proj": (mlp, width), "mlp.up_proj": (mlp, width)}
    parts |= {"mlp.down_proj": (width, mlp)}
    shapes |= {f"layers.{i}.{part}.weight": x for i in range(layers) for part, x in parts.items()}
    config = {"model_type": "llama", "vocab_size": 49152, "tie_word_embeddings": True}
    config |= {"hidden_size": width, "intermediate_size": mlp, "num_hidden_layers": layers}
    config |= {"num_attention_heads": width // 64, "num_key_value_heads": key_heads}
    return Model("SmolLM2-360M, bf16 weights", "bf16", config, shapes)


MODELS = {"gpt2": gpt2(), "llama": llama()}
LISTS = {
    "limits": LIMITS,
    "large": LARGE_ROWS,
    "small": ROWS,
    "swept": SWEPT,
}


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in LISTS.items():
        (folder / f"{name}.jsonl").write_text("".join(map(line_of, rows)))
    for name, model in MODELS.items():
        tensors = [
            {"name": key, "shape": shape, "mean": int(len(shape) == 1 and key.endswith("weight"))}
            for key, shape in model.shapes.items()
        ]
        size = sum(map(prod, model.shapes.values())) * SIZES[model.dtype]
        plan = {"name": model.name, "dtype": model.dtype, "bytes": size, "tensors": tensors}
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "plan.json").write_text(json.dumps(plan))
        (folder / name / "config.json").write_text(json.dumps(model.config))


if __name__ == "__main__":
    write(Path(sys.argv[1]))
