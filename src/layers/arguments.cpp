#include "layers/arguments.h"

#include <weft/matmul.h>

#include <numeric>

namespace weft::layers {
namespace {

const Tensor& onlyInput(std::string_view kind, const Call& call, int leastRank) {
  if (call.inputs().size() != 1) fail(kind, "it takes 1 input, but has {}", call.inputs().size());
  const Tensor& x = call.input();
  if (x.rank() < leastRank) {
    fail(kind, "its input needs at least {} axes, with the batch first, but has shape {}",
         leastRank, x.shape());
  }
  return x;
}

}  // namespace

void expectCount(std::string_view kind, std::string_view name, int64_t count) {
  if (count < 1 || count > kMaxElements) fail(kind, "{} must be 1 to 2^48, but is {}", name, count);
}

void expectChance(std::string_view kind, std::string_view name, double chance) {
  const bool isChance = chance >= 0 && chance < 1;
  if (!isChance) fail(kind, "{} {} is not in [0, 1)", name, chance);
}

Spatial perSpatialAxis(std::string_view kind, std::string_view name, const Spatial& given,
                       int rank) {
  if (given.size() != 1 && std::ssize(given) != rank) {
    fail(kind, "{} must have 1 or {} numbers, but has {}", name, rank, given.size());
  }
  for (const int64_t each : given) expectCount(kind, name, each);
  Spatial all = given;
  all.resize(rank, given[0]);
  return all;
}

Layer unary(std::string_view kind, int leastRank,
            const std::function<Tensor(const Call& call, const Tensor& x)>& f) {
  return {std::string(kind),
          [=](const Call& call) { return Values(f(call, onlyInput(kind, call, leastRank))); }};
}

Layer stepwise(std::string_view kind, int leastRank,
               const std::function<Tensor(const Call& call, const Tensor& x)>& f) {
  return {std::string(kind),
          [=](const Call& call) { return call.masked(f(call, onlyInput(kind, call, leastRank))); }};
}

Layer spatial(std::string_view kind, int rank, DataFormat format,
              const std::function<Tensor(const Call& call, const Tensor& x)>& f) {
  return unary(kind, 0, [=](const Call& call, const Tensor& x) {
    expectRank(kind, "x", x.shape(), rank + 2);
    if (format == DataFormat::channelsLast) return f(call, x);
    const Tensor y = f(call, movedAxis(x, 1, rank + 1));
    return movedAxis(y, y.rank() - 1, 1);
  });
}

std::vector<int> axesBetween(int first, int last) {
  std::vector<int> axes(std::max(last - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Tensor movedAxis(const Tensor& x, int from, int to) {
  if (from == to) return x;
  std::vector<int> order = axesBetween(0, x.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return x.transpose(order);
}

Tensor maskFor(const Tensor& mask, const Tensor& x) {
  Shape shape = mask.shape();
  while (shape.rank() < x.rank()) shape.append(1);
  return mask.reshape(shape);
}

Tensor projected(const Tensor& x, const Tensor& kernel) {
  Shape shape = x.shape();
  const Tensor rows = x.reshape({shape.elements(0, x.rank() - 1), shape[-1]});
  shape[-1] = kernel.shape()[-1];
  return matMul(rows.cast(DType::float32), kernel).reshape(shape);
}

}  // namespace weft::layers
