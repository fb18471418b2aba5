// A small program, to time the compiler on. torch.cc is the same program on libtorch.
#include <weft/weft.h>

#include <iostream>

int main() {
  const weft::Tensor a = weft::tensor({1, 4, 3, 16});
  const weft::Tensor b = weft::tensor({1, 2, 9, 4});
  std::cout << weft::mean(weft::squaredDifference(a, b)) << '\n';
}
