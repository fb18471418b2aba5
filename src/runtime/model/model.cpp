#include <weft/model.h>

#include "base/fail.h"
#include "runtime/model/loaded_model.h"
#include "runtime/run_scope.h"

namespace weft {

const std::vector<ValueInfo>& Model::inputs() const { return loaded_->imported().inputs; }
const std::vector<ValueInfo>& Model::outputs() const { return loaded_->imported().outputs; }
const Variables& Model::variables() const { return loaded_->variables(); }

Tensor Model::predict(const Tensor& x) const {
  const std::vector<ValueInfo>& all = inputs();
  const auto required =
      all.size() == 1 ? 1 : std::ranges::count(all, false, &ValueInfo::isOptional);
  if (required != 1 || outputs().size() != 1) {
    fail("predict", "it is for a model of one input and one output, but this has {} and {}: use {}",
         all.size(), outputs().size(), "execute");
  }
  const ValueInfo& input =
      all.size() == 1 ? all[0] : *std::ranges::find(all, false, &ValueInfo::isOptional);
  return std::move(execute({{input.name, x}})[0].tensor);
}

NamedTensors Model::execute(const NamedTensors& inputs, const RunOptions& options) const {
  const runtime::RunScope scope(options.cancel);
  auto [function, tensors] = loaded_->prepare(inputs, options.outputs);
  Tensors results = (*function)(std::move(tensors));
  NamedTensors named;
  named.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    named.push_back(
        {options.outputs.empty() ? outputs()[i].name : options.outputs[i], std::move(results[i])});
  }
  return named;
}

}  // namespace weft
