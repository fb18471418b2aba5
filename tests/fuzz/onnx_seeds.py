"""Writes a few models of one node for each of ONNX's ops, from its schema: onnx_seeds.py FOLDER"""

import itertools
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

VALUES = {AttributeProto.INT: 1, AttributeProto.INTS: [1, 1], AttributeProto.FLOAT: 0.5,
          AttributeProto.FLOATS: [1.0, 2.0], AttributeProto.STRING: "a", AttributeProto.STRINGS: ["a"]}
DTYPES = {"tensor(float)": np.float32, "tensor(int64)": np.int64, "tensor(int32)": np.int32,
          "tensor(uint8)": np.uint8, "tensor(bool)": np.bool_}


def model_for(schema, shape, has_options):
    """The first input is fed, and the others are constants, whose values a mutation can reach."""
    required = [each for each in schema.inputs if has_options or each.option != each.option.Optional]
    dtypes = [next((DTYPES[name] for name in DTYPES if name in each.types), np.float32) for each in required]
    names = [f"x{i}" for i in range(len(required))]
    constants = [numpy_helper.from_array(np.ones(shape if dtype == np.float32 else shape[:1], dtype), name)
                 for name, dtype in zip(names, dtypes)]
    fed = [helper.make_tensor_value_info(each.name, each.data_type, shape) for each in constants[: bool(shape)]]
    node = helper.make_node(schema.name, names, ["y"], domain=schema.domain)
    for name, attribute in schema.attributes.items():
        if attribute.default_value.name:
            node.attribute.append(attribute.default_value)
        elif (has_options or attribute.required) and int(attribute.type) in VALUES:
            node.attribute.append(helper.make_attribute(name, VALUES[int(attribute.type)]))
    graph = helper.make_graph([node], "", fed, [onnx.ValueInfoProto(name="y")], constants[len(fed) :])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(schema.domain, schema.since_version)])


cases = itertools.product(onnx.defs.get_all_schemas(), [(), (2, 2), (2, 2, 2), (2, 2, 2, 2)], [False, True])
for number, seed in enumerate(dict.fromkeys(model_for(*case).SerializeToString() for case in cases)):
    (Path(sys.argv[1]) / f"schema-{number}.onnx").write_bytes(seed)
