// Runs folders that are laid out as ONNX's test data are: a model.onnx, and its inputs and outputs
// in test_data_set_*/. Each set runs planned and as eager ops. It prints a line for each folder:
// "right", "refused" or "wrong", its path, and the cause.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <weft/io.h>
#include <weft/weft.h>

#include <cmath>

#include "base/dtype.h"
#include "formats/onnx/file/fields.h"
#include "formats/onnx/file/messages.h"
#include "formats/onnx/file/tensor_reader.h"
#include "formats/onnx/onnx.h"
#include "runtime/function.h"
#include "runtime/interpreter.h"
#include "runtime/objects.h"

namespace weft::onnx {
namespace {

namespace fs = std::filesystem;

/// An error may be `relative` to its element, plus `absolute`, plus `ofLargest` of all elements.
struct Tolerance {
  double relative = 1e-3;
  double absolute = 1e-7;
  double ofLargest = 0;
};

std::string_view fieldNumbered(std::string_view message, uint32_t tag) {
  for (Fields field(message); field.next();) {
    if (field.tag() == tag) return field.bytes();
  }
  return {};
}

/// A tensor, a sequence or an optional, as the graph's TypeProto says.
Tensor valueIn(std::string_view message, std::string_view type) {
  const std::string_view optional = fieldNumbered(type, 9);
  if (!optional.empty()) {
    const std::string_view inner = fieldNumbered(optional, 1);
    const std::string_view held = fieldNumbered(message, fieldNumbered(inner, 4).empty() ? 3 : 5);
    return held.empty() ? Tensor() : valueIn(held, inner);
  }
  if (fieldNumbered(type, 4).empty()) {
    Allowance allowance;
    return TensorReader({}, allowance).read(message).tensor;
  }
  Tensors items;
  for (Fields field(message); field.next();) {
    if (field.tag() == 3) items.push_back(valueIn(field.bytes(), {}));
  }
  return runtime::listOf(std::move(items));
}

Tensors valuesIn(const fs::path& set, std::string_view kind, const Messages& declared,
                 const std::vector<ValueInfo>& infos) {
  Tensors values;
  for (const ValueInfo& info : infos) {
    const auto found = std::ranges::find(declared, info.name,
                                         [](auto message) { return fieldNumbered(message, 1); });
    const std::string bytes = readFile(set / fmt::format("{}_{}.pb", kind, values.size()));
    values.push_back(valueIn(bytes, fieldNumbered(*found, 2)));
  }
  return values;
}

void compareNumbers(const Tensor& got, const Tensor& wanted, Tolerance tolerance) {
  const std::vector<double> a = got.toVector<double>();
  const std::vector<double> b = wanted.toVector<double>();
  // As in ONNX's own runner, for a type whose steps are coarser than the usual tolerance.
  if (wanted.dtype() == DType::bfloat16) tolerance.relative = std::max(tolerance.relative, 0x1p-6);
  double largest = 0;
  for (const double value : b)
    largest = std::max(largest, std::isfinite(value) ? std::abs(value) : 0);
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    const double allowed =
        tolerance.relative * std::abs(b[i]) + tolerance.absolute + tolerance.ofLargest * largest;
    if (std::isfinite(b[i]) && std::abs(a[i] - b[i]) <= allowed) continue;
    fail("values", "element {} is {}, not {}", i, a[i], b[i]);
  }
}

void compare(const Tensors& got, const Tensors& wanted, const Tolerance& tolerance) {
  if (got.size() != wanted.size()) fail("count", "it is {}, not {}", got.size(), wanted.size());
  for (size_t i = 0; i < got.size(); ++i) try {
      const Tensor& a = got[i];
      const Tensor& b = wanted[i];
      if (a.defined() != b.defined()) fail("optional", "one of the two is empty");
      if (!b.defined()) continue;
      if (runtime::objectIn(b) != nullptr) {
        compare(runtime::objectAs<runtime::TensorList>("sequence", a).items,
                runtime::objectAs<runtime::TensorList>("sequence", b).items, tolerance);
      } else if (a.dtype() != b.dtype() || a.shape() != b.shape()) {
        fail("type", "it is {} {}, not {} {}", a.dtype(), a.shape(), b.dtype(), b.shape());
      } else if (isFloating(b.dtype())) {
        compareNumbers(a, b, tolerance);
      } else if (b.dtype() == DType::string ? a.toVector<std::string>() != b.toVector<std::string>()
                                            : a.toVector<int64_t>() != b.toVector<int64_t>()) {
        fail("values", "they are {}, not {}", a.flatten().toString(), b.flatten().toString());
      }
    } catch (const Error& error) {
      throw Error(fmt::format("output {}", i), error.what());
    }
}

/// The verdict, and its cause.
std::array<std::string, 2> judge(const fs::path& folder) {
  std::string stage = "loading";
  try {
    const std::string bytes = readFile(folder / "model.onnx");
    if (!recognizes(bytes)) fail("model", "it is not recognized");
    const runtime::ImportedModel model = importModel({"model", bytes, folder / "model.onnx"});
    if (!model.unsupported.empty())
      return {"refused", fmt::to_string(fmt::join(model.unsupported, "; "))};
    Tolerance tolerance;
    if (fs::exists(folder / "tolerance.txt"))
      tolerance = {0, 0, std::stod(readFile(folder / "tolerance.txt"))};

    const GraphProto declared(ModelProto(bytes).graph);
    const runtime::Function function(model.graph);
    for (int number = 0;; ++number) {
      const fs::path set = folder / fmt::format("test_data_set_{}", number);
      if (number > 0 && !fs::exists(set)) return {"right", ""};
      const Tensors inputs = valuesIn(set, "input", declared.inputs, model.inputs);
      const Tensors wanted = valuesIn(set, "output", declared.outputs, model.outputs);
      stage = fmt::format("set {}, eager", number);
      compare(runtime::interpret(function.graph(), inputs), wanted, tolerance);
      stage = fmt::format("set {}, planned", number);
      compare(function(inputs), wanted, tolerance);
    }
  } catch (const Error& error) {
    const bool isRefused = std::string_view(error.what()).find("is not supported") != stage.npos;
    return {isRefused ? "refused" : "wrong", stage + ": " + error.what()};
  }
}

}  // namespace
}  // namespace weft::onnx

int main(int argc, char** argv) try {
  for (const char* folder : std::span(argv, argc).subspan(1)) {
    auto [verdict, cause] = weft::onnx::judge(folder);
    std::ranges::replace(cause, '\n', ' ');
    fmt::print("{}\t{}\t{:.300}\n", verdict, folder, cause);
    std::fflush(stdout);
  }
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
