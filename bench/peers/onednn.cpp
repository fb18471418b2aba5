// Times oneDNN's primitives, or with the argument `sgemm` that function. Primitives are made, and
// weights put in the layout that they prefer, before the clock starts. Results go to one buffer.
#include <dnnl.hpp>

#include "workloads/dense.h"

namespace {

using bench::Answer;
using bench::DenseWorkload;
using bench::Shape;
using dnnl::memory;
using Tag = memory::format_tag;

constexpr auto kFloat = memory::data_type::f32;

memory::desc anyLayout(const memory::desc& plain) { return {plain.dims(), kFloat, Tag::any}; }

/// One argument of a primitive: its layout in Weft, and the one that the primitive wants.
struct Argument {
  int name;
  memory::desc plain;
  memory::desc wanted;
};

/// A matrix, or a batch of them, that is stored in this shape.
memory::desc matrixOf(Shape shape, bool isTransposed) {
  if (isTransposed) std::swap(shape.back(), shape[shape.size() - 2]);
  if (shape.size() == 2) return {shape, kFloat, isTransposed ? Tag::ba : Tag::ab};
  return {shape, kFloat, isTransposed ? Tag::acb : Tag::abc};
}

class OneDnn {
 public:
  Answer convolution(const DenseWorkload& workload) {
    const auto& [image, window] = workload.shapes;
    const auto nhwc = [](const Shape& s) {
      return memory::desc({s[0], s[3], s[1], s[2]}, kFloat, Tag::nhwc);
    };
    const Shape result = workload.convolved();
    const memory::desc x = nhwc(image);
    const memory::desc y = nhwc(result);
    const memory::desc filter =
        workload.program == "depthwise"
            ? memory::desc({window[2], 1, 1, window[0], window[1]}, kFloat, Tag::hwigo)
            : memory::desc({window[3], window[2], window[0], window[1]}, kFloat, Tag::hwio);
    const Shape strides(2, workload.stride);
    const Shape gaps(2, workload.dilation - 1);
    Shape before(2);
    Shape after(2);
    for (size_t i = 0; i < 2; ++i) {
      const int64_t reach = (result[i + 1] - 1) * strides[i] + (window[i] - 1) * workload.dilation;
      const int64_t padding = std::max<int64_t>(reach + 1 - image[i + 1], 0);
      before[i] = padding / 2;
      after[i] = padding - before[i];
    }

    constexpr auto kAlgorithm = dnnl::algorithm::convolution_auto;
    const memory::desc any = anyLayout(filter);
    const auto purpose = workload.gradient.empty() ? dnnl::prop_kind::forward_inference
                                                   : dnnl::prop_kind::forward_training;
    const dnnl::convolution_forward::primitive_desc forward(
        {purpose, kAlgorithm, x, any, y, strides, gaps, before, after}, engine_);
    if (workload.gradient == "x") {
      const dnnl::convolution_backward_data::primitive_desc plan(
          {kAlgorithm, x, any, y, strides, gaps, before, after}, engine_, forward);
      return time(workload, dnnl::convolution_backward_data(plan), {DNNL_ARG_DIFF_DST, y, y},
                  {DNNL_ARG_WEIGHTS, filter, plan.weights_desc()}, {DNNL_ARG_DIFF_SRC, x, x});
    }
    if (workload.gradient == "filter") {
      const dnnl::convolution_backward_weights::primitive_desc plan(
          {kAlgorithm, x, any, y, strides, gaps, before, after}, engine_, forward);
      return time(workload, dnnl::convolution_backward_weights(plan), {DNNL_ARG_SRC, x, x},
                  {DNNL_ARG_DIFF_DST, y, y},
                  {DNNL_ARG_DIFF_WEIGHTS, filter, plan.diff_weights_desc()});
    }
    return time(workload, dnnl::convolution_forward(forward), {DNNL_ARG_SRC, x, x},
                {DNNL_ARG_WEIGHTS, filter, forward.weights_desc()}, {DNNL_ARG_DST, y, y});
  }

  Answer matmul(const DenseWorkload& workload) {
    const auto [a, b, c] = matricesOf(workload);
    const dnnl::matmul::primitive_desc plan({a, anyLayout(b), c}, engine_);
    return time(workload, dnnl::matmul(plan), {DNNL_ARG_SRC, a, a},
                {DNNL_ARG_WEIGHTS, b, plan.weights_desc()}, {DNNL_ARG_DST, c, c});
  }

  Answer sgemm(const DenseWorkload& workload) {
    const auto plain = matricesOf(workload);
    const memory a = filled(plain[0], 1);
    const memory b = filled(plain[1], 2);
    const memory c(plain[2], engine_);
    const Shape product = plain[2].dims();
    const int64_t m = product[product.size() - 2];
    const int64_t n = product.back();
    const int64_t k = plain[0].dims().back();
    const int64_t batch = bench::elementsOf(product) / (m * n);
    const auto run = [&] {
      for (int64_t i = 0; i < batch; ++i) {
        dnnl::sgemm(workload.transposeA ? 'T' : 'N', workload.transposeB ? 'T' : 'N', m, n, k, 1,
                    &valuesOf(a)[i * m * k], workload.shapes[0].back(), &valuesOf(b)[i * k * n],
                    workload.shapes[1].back(), 0, &valuesOf(c)[i * m * n], n);
      }
    };
    return {bench::medianMs(run, workload.timing), {bench::sampleOf(valuesOf(c))}};
  }

 private:
  static std::array<memory::desc, 3> matricesOf(const DenseWorkload& workload) {
    const memory::desc a = matrixOf(workload.shapes[0], workload.transposeA);
    const memory::desc b = matrixOf(workload.shapes[1], workload.transposeB);
    Shape product = a.dims();
    product.back() = b.dims().back();
    return {a, b, matrixOf(product, false)};
  }

  static std::span<float> valuesOf(const memory& stored) {
    return {static_cast<float*>(stored.get_data_handle()),
            stored.get_desc().get_size() / sizeof(float)};
  }

  memory filled(const memory::desc& plain, uint32_t seed) const {
    memory stored(plain, engine_);
    std::ranges::copy(bench::noise(plain.dims(), seed), valuesOf(stored).begin());
    return stored;
  }

  memory reordered(memory from, const memory::desc& layout) {
    if (from.get_desc() == layout) return from;
    memory to(layout, engine_);
    dnnl::reorder(from, to).execute(stream_, from, to);
    stream_.wait();
    return to;
  }

  Answer time(const DenseWorkload& workload, const dnnl::primitive& primitive, const Argument& a,
              const Argument& b, const Argument& result) {
    const std::unordered_map<int, memory> arguments{
        {a.name, reordered(filled(a.plain, 1), a.wanted)},
        {b.name, reordered(filled(b.plain, 2), b.wanted)},
        {result.name, memory(result.wanted, engine_)}};
    const auto run = [&] {
      primitive.execute(stream_, arguments);
      stream_.wait();
    };
    const double ms = bench::medianMs(run, workload.timing);
    const memory plain = reordered(arguments.at(result.name), result.plain);
    return {ms, {bench::sampleOf(valuesOf(plain))}};
  }

  dnnl::engine engine_{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream_{engine_};
};

}  // namespace

int main(int argc, char** argv) {
  const bool isSgemm = argc > 1 && std::string_view(argv[1]) == "sgemm";
  return bench::serve<DenseWorkload>([&](const DenseWorkload& workload) -> std::optional<Answer> {
    static OneDnn library;
    if (workload.program == "matmul") {
      return isSgemm ? library.sgemm(workload) : library.matmul(workload);
    }
    if (isSgemm) return std::nullopt;
    return library.convolution(workload);
  });
}
