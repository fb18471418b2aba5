"""Writes a model of models.json, with seeded random weights: export_onnx.py WORKLOAD_AS_JSON FILE."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers
from onnxruntime.quantization import quantize_dynamic

from harness.measure import Workload
from harness.measure_model import inputs_of


class Exported(torch.nn.Module):  # type: ignore[misc]
    """A network, called in the way that a function says."""

    def __init__(self, network: Any, call: Callable[..., Any]) -> None:
        super().__init__()
        self.network = network
        self.call = call

    def forward(self, *inputs: Any) -> Any:
        return self.call(self.network, *inputs)


def decode(network: Any, ids: Any, position: Any, *past: Any) -> Any:
    cache = transformers.DynamicCache.from_legacy_cache(tuple(zip(past[::2], past[1::2])))
    sees_all = torch.zeros(1, 1, 1, past[0].shape[2] + 1)
    result = network(ids, attention_mask=sees_all, position_ids=position, past_key_values=cache)
    return result.logits, *(part for layer in cache.to_legacy_cache() for part in layer)


def chain(nodes: int, x: Any) -> Any:
    order = torch.tensor([1, 2, 3, 0])
    for _ in range(nodes // 2):
        x = x.index_select(0, order) + 1
    return x


def first_result(network: Any, x: Any) -> Any:
    return network(x)[0]


def model_for(workload: Workload) -> Exported:
    def sizes(width: int, layers: int, heads: int, inner: int) -> dict[str, Any]:
        return {
            "hidden_size": width,
            "num_hidden_layers": layers,
            "num_attention_heads": heads,
            "intermediate_size": inner,
            "attn_implementation": "eager",
        }

    match workload.get("model", workload["name"]):
        case "bert" | "bert_int8":
            return Exported(transformers.BertModel(transformers.BertConfig(**sizes(384, 6, 12, 1536))), first_result)
        case "decoder":
            config = transformers.LlamaConfig(**sizes(384, 8, 6, 1024), num_key_value_heads=2, vocab_size=8000)
            return Exported(transformers.LlamaForCausalLM(config), decode)
        case "resnet50":
            config = transformers.ResNetConfig(num_labels=1000)
            return Exported(transformers.ResNetForImageClassification(config), first_result)
        case "vit":
            config = transformers.ViTConfig(**sizes(192, 12, 3, 768), num_labels=1000)
            return Exported(transformers.ViTForImageClassification(config), first_result)
        case _:
            return Exported(None, lambda _, x: chain(workload["nodes"], x))


def main() -> None:
    workload, path = json.loads(sys.argv[1]), Path(sys.argv[2])
    torch.manual_seed(1)
    inputs, others = inputs_of(workload["inputs"], 9), inputs_of(workload["inputs"], 10)
    varying = {
        f"input{i}": {axis: "n" for axis, n in enumerate(x.shape) if n != other.shape[axis]}
        for i, (x, other) in enumerate(zip(inputs, others))
    }
    torch.onnx.export(
        model_for(workload).eval(),
        tuple(map(torch.from_numpy, inputs)),
        path,
        input_names=list(varying),
        dynamic_axes=varying,
        opset_version=17,
        dynamo=False,
    )
    if workload["name"].endswith("int8"):
        quantize_dynamic(path, path)


if __name__ == "__main__":
    main()
