#include "ops/kernel_calls.h"

#include "eager/apply.h"
#include "ir/elementwise/op_table.h"
#include "ops/row.h"
#include "support.h"

namespace weft::test {
namespace {

KernelCalls seenCalls;

bool isLarge(const Tensor& x) {
  return x.size() > 2000 || std::ranges::any_of(x.shape(), [](int64_t n) { return n > 2000; });
}

void remember(ir::OpRef op, TensorSpan inputs) {
  if (std::ranges::any_of(inputs, isLarge)) return;
  const Attrs attrs = op.attrs();
  seenCalls[std::string(op.schema().name)].push_back(
      {withAbsentAsEmpty(inputs), {attrs.begin(), attrs.end()}});
}

/// Runs a call and, to reach the backward kernels, its first and second gradients.
void exercise(const Tensors& inputs, const std::function<Tensors(const Tensors&)>& run, int order) {
  if (std::ranges::any_of(inputs, isLarge)) return;
  if (order == 0) return void(run(inputs));
  Tensors floats;
  std::ranges::copy_if(inputs, std::back_inserter(floats),
                       [](const Tensor& x) { return x.dtype() == DType::float32; });
  const auto squaresOf = [](const Tensors& outputs) {
    Tensor total = 0;
    for (const Tensor& y : inParts(outputs)) {
      if (y.dtype() == DType::float32) total += sum(y * y);
    }
    return total;
  };
  const auto first = grads([&](const Tensors& watched) {
    Tensors all = inputs;
    auto next = watched.begin();
    for (Tensor& x : all) {
      if (x.dtype() == DType::float32) x = *next++;
    }
    return squaresOf(run(all));
  });
  if (order == 1) return void(first(floats));
  grads([&](const Tensors& watched) { return squaresOf(first(watched)); })(floats);
}

}  // namespace

KernelCalls collectCalls() {
  setOpObserver(remember);
  for (const OpRow& row : OpRows::all()) {
    for (const Call& call : callsOf(row))
      exercise(call.inputs, call.run, call.isSmooth ? row.derivatives : 0);
  }
  setOpObserver(nullptr);
  for (const OpInfo& info : opTable()) {
    KernelCall call;
    for (const std::string_view name : info.operands) {
      if (name.starts_with('.')) {
        call.attrs.emplace_back(std::string(name.substr(1)), 1);
      } else {
        const bool isCondition = info.rule == Rule::selecting && call.inputs.empty();
        call.inputs.push_back(info.rule == Rule::logical || isCondition ? bools({2, 3})
                              : info.rule == Rule::integer              ? integers({2, 3}, 0, 9)
                                                                        : floats({2, 3}));
      }
    }
    seenCalls[std::string(info.kernel)] = {call};
  }
  return std::exchange(seenCalls, {});
}

Attrs KernelCall::attributes() const {
  Attrs all;
  for (const Attr& attr : attrs) all.add(attr);
  return all;
}

std::string describe(const std::string& name, const KernelCall& call) {
  std::ostringstream text;
  text << name;
  for (const Tensor& x : call.inputs) {
    text << ' ' << x.dtype() << x.shape();
    if (x.dtype() != DType::int32 || x.size() > 20) continue;
    text << testing::PrintToString(x.toVector<int32_t>());
  }
  for (const Attr& attr : call.attrs) {
    text << ' ' << attr.name << '=';
    std::visit([&](const auto& value) { text << testing::PrintToString(value); }, attr.value);
  }
  return text.str();
}

}  // namespace weft::test
