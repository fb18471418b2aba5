// Times Weft's calls. With `--allocations` it gives instead how many one run makes, once warm.
#include "workloads/calls.h"

#include <weft/weft.h>

#include <atomic>
#include <map>

namespace {

std::atomic<int64_t> allocations = 0;
bool isCounting = false;

}  // namespace

// glibc lets a program stand in front of its malloc, which `new` calls too.
#ifdef __GLIBC__
extern "C" void* __libc_malloc(size_t bytes);
extern "C" void* malloc(size_t size) noexcept {
  if (isCounting) ++allocations;
  return __libc_malloc(size);
}
#endif

namespace {

using weft::Tensor;
using Program = std::function<void()>;

Program opOn(const std::string& op, const weft::Tensors& in) {
  const Tensor& a = in.front();
  const Tensor& b = in.back();
  const std::map<std::string, Program> programs{
      {"add", [=] { eval(a + b); }},
      {"sub", [=] { eval(a - b); }},
      {"div", [=] { eval(a / b); }},
      {"maximum", [=] { eval(maximum(a, b)); }},
      {"less", [=] { eval(a < b); }},
      {"abs", [=] { eval(abs(a)); }},
      {"exp", [=] { eval(exp(a)); }},
      {"relu", [=] { eval(relu(a)); }},
      {"scale", [=] { eval(a * 2); }},
      {"where", [=, condition = a > 0] { eval(where(condition, in[1], b)); }},
      {"sum", [=] { eval(sum(a)); }},
      {"mean", [=] { eval(mean(a)); }},
  };
  return programs.at(op);
}

Program brightening(const bench::Shape& shape) {
  return [shape, in = bench::noisyFrame(shape),
          out = std::vector<uint8_t>(bench::elementsOf(shape))]() mutable {
    weft::copyTo(weft::borrow(in.data(), shape) * 1.2 + 10, std::span(out));
  };
}

Program programOf(const bench::CallWorkload& workload) {
  if (workload.program == "frame") return brightening(workload.shapes[0]);
  weft::Tensors in;
  for (const bench::Shape& shape : workload.shapes) {
    in.push_back(weft::tensor(bench::noise(shape, in.size() + 1), shape));
  }
  if (workload.program == "op") return opOn(workload.op, in);
  if (workload.program == "conv") {
    return [in] {
      eval(weft::fused::conv2d(in[0], in[1], 1, "same", {.bias = in[2], .activation = "relu"}));
    };
  }
  if (workload.program == "row") {
    return [matrix = std::move(in[0]), row = in[1], at = int64_t{0}]() mutable {
      at = (at + 1) % matrix.shape()[0];
      matrix = weft::sliceUpdate(std::move(matrix), row, {at, 0});
      eval(matrix);
    };
  }
  return [in] {
    const auto [q, r] = weft::linalg::qr(in[0]);
    eval(q, r);
  };
}

std::optional<double> allocationsOf(const Program& program) {
#ifndef __GLIBC__
  return std::nullopt;
#endif
  program();
  allocations = 0;
  isCounting = true;
  program();
  isCounting = false;
  return static_cast<double>(allocations);
}

}  // namespace

int main(int argc, char** argv) {
  const bool counts = argc > 1 && std::string_view(argv[1]) == "--allocations";
  return bench::serve<bench::CallWorkload>([&](const bench::CallWorkload& workload) {
    const Program program = programOf(workload);
    return counts ? allocationsOf(program) : bench::medianMs(program, workload.timing);
  });
}
