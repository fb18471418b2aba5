// An input is the text of a model.json, with its weights and inputs under "tensors".
#include "formats/tfjs/graph/graph_model.h"
#include "fuzz/run_model.h"
#include "fuzz/tree_mutator.h"
#include "runtime/model/loaded_model.h"

namespace weft::fuzz {
namespace {

/// From {"dtype", "shape", "values"}. The values are repeated as often as the shape needs.
Tensor tensorIn(const Tree& given) {
  Shape shape;
  for (const Tree& length : given.at("shape")) {
    shape.append(length.is_number_unsigned() && length < 100 ? length.get<int64_t>() : 1);
  }
  if (shape.elements() > kMostInputElements) throw Error("fuzz", "a tensor is too large");
  const auto filled = [&]<class T>(const std::vector<T>& values) {
    std::vector<T> all(shape.elements());
    for (size_t i = 0; i < all.size() && !values.empty(); ++i) all[i] = values[i % values.size()];
    return all;
  };
  const Tree& dtype = given.at("dtype");
  const Tree& values = given.at("values");
  if (dtype == "string") return tensor(filled(values.get<std::vector<std::string>>()), shape);
  const Tensor x = tensor(filled(values.get<std::vector<double>>()), shape, DType::float64);
  return x.cast(dtype == "int32"  ? DType::int32
                : dtype == "bool" ? DType::boolean
                                  : DType::float32);
}

NamedTensors tensorsIn(std::string_view bytes) try {
  NamedTensors tensors;
  const Tree whole = decode(bytes);
  if (!whole.contains("tensors")) return tensors;
  for (const auto& [name, given] : whole["tensors"].items())
    tensors.push_back({name, tensorIn(given)});
  return tensors;
} catch (const Tree::exception& error) {
  throw Error("fuzz", error.what());
}

}  // namespace

Tree decode(std::string_view bytes) {
  Tree tree = Tree::parse(bytes, nullptr, false);
  return tree.is_discarded() ? Tree() : tree;
}

std::string encode(const Tree& tree) {
  return tree.dump(-1, ' ', false, Tree::error_handler_t::ignore);
}

void consume(std::string_view bytes) {
  const NamedTensors tensors = tensorsIn(bytes);
  const Model model(std::make_shared<runtime::LoadedModel>(
      "fuzz", tfjs::importModel({"fuzz", bytes, {}}, tensors)));
  NamedTensors inputs;
  for (const ValueInfo& input : model.inputs()) inputs.push_back({input.name, tensors[input.name]});
  runModel(model, inputs);
  // Another shape, so that a plan for any lengths is made too.
  if (inputs.empty() || inputs[0].tensor.rank() == 0) return;
  inputs[0].tensor = concat({inputs[0].tensor, inputs[0].tensor});
  runModel(model, inputs);
}

}  // namespace weft::fuzz
