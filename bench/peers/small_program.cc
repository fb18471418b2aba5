#include <torch/torch.h>

#include <iostream>

int main() {
  const torch::Tensor a = torch::tensor({1.F, 4.F, 3.F, 16.F});
  const torch::Tensor b = torch::tensor({1.F, 2.F, 9.F, 4.F});
  std::cout << (a - b).square().mean() << '\n';
}
