// Holds one of each thing that the gdb printers show.
#include <weft/weft.h>

#include <cmath>

using namespace weft;

[[gnu::noinline]] void lookHere() { asm volatile("" ::: "memory"); }

template <class T>
Tensor holding(T first, T second) {
  HostBuffer buffer(kDTypeOf<T>, 2);
  buffer.data<T>()[0] = first;
  buffer.data<T>()[1] = second;
  return tensor(std::move(buffer), {2});
}

int main() {
  const Tensor none;
  const Tensor number = 0.1;
  const Tensor matrix = tensor({{1, 2.5, -3}, {1e30, NAN, -INFINITY}});
  [[maybe_unused]] const Tensor& reference = number;
  const Tensor empty = zeros({0, 3});
  const Tensor many = range(0, 1000);
  const Tensor row = slice(reshape(range(0, 4096), {4, 1024}), {2, 0}, {1, -1});
  eval(many, row);
  const Tensor deferred = exp(many);
  const auto outside = std::make_shared<std::vector<int32_t>>(std::initializer_list<int32_t>{8, 9});
  const Tensor view = tensor(HostBuffer(DType::int32, 2, outside->data(), outside), {2});
  const Tensor flags = tensor({true, false});
  const Tensor words = tensor({"", "a \"b\"\n", "longer than a string holds in itself"});
  const Tensor complexes = complex({1, 2}, {0.5, -4});
  eval(complexes);
  const Tensor int64s = holding<int64_t>(-2, 9007199254740993);
  const Tensor float64s = holding<double>(0.1, 1700000000.25);
  const Tensor uint8s = holding<uint8_t>(0, 200);
  const Tensor int8s = holding<int8_t>(-2, 127);
  const Tensor int16s = holding<int16_t>(-2, 200);
  const Tensor uint16s = holding<uint16_t>(0, 65535);
  const Tensor float16s = holding(Float16(-2.5), Float16(0.1));
  const Tensor bfloat16s = holding(BFloat16(-2.5), BFloat16(200));
  const Variable bias = variable(zeros({2}), {.name = "bias"});
  bias.assign({3, 4});
  const Variable unnamed = variable(7);
  [[maybe_unused]] const Shape shape{2, 3};
  [[maybe_unused]] const DType dtype = DType::boolean;
  std::array<uint64_t, 64> rubbish;
  rubbish.fill(0x7070707070707070);
  [[maybe_unused]] const auto* noTensor = reinterpret_cast<const Tensor*>(rubbish.data());
  [[maybe_unused]] const auto* noVariable = reinterpret_cast<const Variable*>(rubbish.data());
  lookHere();

  setBackend("webgl");
  const Tensor onDevice = many + 1;
  eval(onDevice);
  lookHere();
}
