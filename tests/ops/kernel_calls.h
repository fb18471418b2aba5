// The calls of kernels that the table's rows lead to, for the tests of every kernel.
#pragma once

#include <weft/weft.h>

#include <map>

namespace weft::test {

struct KernelCall {
  Tensors inputs;
  std::vector<Attr> attrs;

  Attrs attributes() const;
};

using KernelCalls = std::map<std::string, std::vector<KernelCall>, std::less<>>;

/// The small ones, by the kernel's name. Those of gradients are among them.
KernelCalls collectCalls();

std::string describe(const std::string& name, const KernelCall& call);

}  // namespace weft::test
