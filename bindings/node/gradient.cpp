// The kernel `Gradient` is the backward step of any other kernel.
//
//   inputs      that kernel's inputs, its outputs, and the gradient of each output, or an absent
//   one attributes  that kernel's; `gradientOf`, its name; and `needed`, a 0 or a 1 for each input
//   outputs     the gradient of each input that is needed, or an absent one where it is zero
//
// It is made of ops, so it is its own backward step too. Each such order adds its flags to
// `needed`, after a comma.
#include "gradient.h"

#include <weft/create.h>

#include <mutex>

#include "base/fail.h"
#include "eager/run_kernel.h"
#include "ops/backward.h"

namespace weft::addon {
namespace {

Tensors stepBack(const Tensors& operands, const Attrs& attrs, std::string_view orders) {
  const size_t comma = orders.rfind(',');
  const bool isFirstOrder = comma == std::string_view::npos;
  std::vector<bool> needed;
  for (const char flag : isFirstOrder ? orders : orders.substr(comma + 1)) {
    needed.push_back(flag == '1');
  }
  const ptrdiff_t rest = std::ssize(operands) - std::ssize(needed);
  if (rest <= 0 || rest % 2 != 0) {
    fail("Gradient", "{} tensors are not {} inputs and pairs of an output and its gradient",
         operands.size(), needed.size());
  }
  const Tensors inputs(operands.begin(), operands.end() - rest);
  const Tensors outputs(operands.end() - rest, operands.end() - rest / 2);
  Tensors dys(operands.end() - rest / 2, operands.end());
  for (size_t i = 0; i < dys.size(); ++i) {
    const bool isGiven = dys[i].shape() == outputs[i].shape();
    dys[i] = isGiven ? dys[i].cast(outputs[i].dtype()) : zerosLike(outputs[i]);
  }

  const Backward call{inputs, outputs, dys, needed};
  const auto lowerOrder = [&](const Tensors& lower) {
    return stepBack(lower, attrs, orders.substr(0, comma));
  };
  const Tensors gradients = isFirstOrder
                                ? ops::gradientsOfKernel(attrs.text("gradientOf"), attrs, call)
                                : ops::gradientsThrough(lowerOrder, call);
  Tensors wanted;
  for (size_t i = 0; i < needed.size(); ++i) {
    if (needed[i]) wanted.push_back(orAbsent(gradients[i]));
  }
  return wanted;
}

}  // namespace

void registerGradientKernel() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerKernel("Gradient", [](const Tensors& operands, const Attrs& attrs) {
      return stepBack(operands, attrs, attrs.text("needed"));
    });
  });
}

}  // namespace weft::addon
