#include "kernel/indexing.h"

#include <algorithm>
#include <numeric>

#include "base/shape.h"
#include "kernel/kernel_registry.h"
#include "webgl/backend.h"
#include "webgl/moving.h"

namespace weft::webgl {
namespace {

/// A bad index must be an error at the call, so the indices are wanted in main memory too.
std::shared_ptr<const HostBuffer> checkedIndices(const kernel::Lookup& lookup,
                                                 const Buffer& indices) {
  auto values = indices.size() > 0 ? static_cast<const Texture&>(indices).values()
                                   : std::make_shared<HostBuffer>(DType::int32, 0);
  lookup.checkIndices(*values);
  return values;
}

/// Splits `index` within [tables, rows, inner] into `column`, `row`, and in `index` the table.
/// `entry` is then the row's place among those of its batch and the batches before.
void takeRow(Shader& shader, const kernel::Lookup& lookup, int64_t rows) {
  takeAxis(shader, "column", lookup.inner);
  takeAxis(shader, "row", rows);
  const std::string outer = shader.divisor(lookup.outer);
  shader.line("int entry = quotient(index, {}) * {} + row;", outer, shader.integer(rows));
}

BufferPtr gather(const kernel::Gather& gather, const Arrays& inputs) {
  checkedIndices(gather, *inputs[1].buffer);
  return moveElements(
      inputs[0].dtype(), gather.shape.elements(), gather.inner % 4 == 0, [&](Shader& shader) {
        takeRow(shader, gather, gather.count);
        shader.line("row = pick({}, entry);", shader.sampler(*inputs[1].buffer));
        shader.line("from = index * {} + row;", shader.integer(gather.length));
        shader.line("from = from * {} + column;", shader.integer(gather.inner));
        shader.line("found = fetch({}, from >> 2);", shader.sampler(*inputs[0].buffer));
      });
}

/// For each batch and row of a result, the rows of its input that add up to it.
struct Segments {
  /// `targets` has, for each batch, the result's row for each of `count` rows, or -1 for none.
  Segments(std::span<const int32_t> targets, int64_t count, int64_t batches, int64_t resultRows)
      : rows(resultRows), starts(batches * rows + 1), members(std::max<size_t>(targets.size(), 1)) {
    const auto entryOf = [&](int64_t i) { return i / count * rows + targets[i]; };
    for (int64_t i = 0; i < std::ssize(targets); ++i) {
      if (targets[i] >= 0) longest = std::max(longest, ++starts[entryOf(i)]);
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (int64_t i = std::ssize(targets); i-- > 0;) {
      if (targets[i] >= 0) members[--starts[entryOf(i)]] = static_cast<int32_t>(i % count);
    }
  }

  int64_t rows;
  std::vector<int32_t> starts;
  std::vector<int32_t> members;
  int32_t longest = 0;
};

BufferPtr onDevice(const std::vector<int32_t>& values) {
  auto buffer = std::make_shared<HostBuffer>(DType::int32, std::ssize(values));
  std::ranges::copy(values, buffer->data<int32_t>());
  return Device::instance().upload(buffer);
}

BufferPtr sumSegments(const kernel::Lookup& lookup, const Buffer& slices, int64_t count,
                      const Segments& segments) {
  const BufferPtr starts = onDevice(segments.starts);
  const BufferPtr members = onDevice(segments.members);
  const int64_t size = lookup.batches * lookup.outer * segments.rows * lookup.inner;
  return moveElements(DType::float32, size, false, [&](Shader& shader) {
    shader.line("found = ivec4(0);");
    if (slices.size() == 0) return;
    takeRow(shader, lookup, segments.rows);
    shader.line(
        "ivec4 lost = ivec4(0);\nfor (int i = pick({0}, entry), end = pick({0}, entry + 1); i < "
        "end; ++i) {{",
        shader.sampler(*starts));
    shader.line("row = pick({}, i);", shader.sampler(*members));
    shader.line("row += index * {};", shader.integer(count));
    const std::string inner = shader.integer(lookup.inner);
    shader.line("addCarefully(found, lost, ivec4(pick({}, row * {} + column)));\n}}",
                shader.sampler(slices), inner);
  });
}

// A shader can't scatter, so the indices are sorted here, and each result gathers its own terms.
// Those of a popular index are first summed in groups: drivers cut long loops short.
BufferPtr gatherGrad(const kernel::GatherGrad& scatter, const Arrays& inputs) {
  constexpr int32_t kMaxTerms = 128;
  const auto indices = checkedIndices(scatter, *inputs[1].buffer);
  std::vector<int32_t> targets(indices->data<int32_t>(),
                               indices->data<int32_t>() + indices->size());
  BufferPtr slices = inputs[0].buffer;
  int64_t count = scatter.count;
  while (true) {
    const Segments whole(targets, count, scatter.batches, scatter.length);
    if (whole.longest <= kMaxTerms) return sumSegments(scatter, *slices, count, whole);

    const int64_t groups = std::min(count, scatter.length) + count / kMaxTerms;
    std::vector<int32_t> groupTargets(scatter.batches * groups, -1);
    for (int64_t batch = 0; batch < scatter.batches; ++batch) {
      int32_t group = -1;
      for (int32_t row = 0; row < scatter.length; ++row) {
        const int32_t* start = &whole.starts[batch * scatter.length + row];
        for (int32_t i = start[0]; i < start[1]; ++i) {
          if ((i - start[0]) % kMaxTerms == 0) groupTargets[batch * groups + ++group] = row;
          targets[batch * count + whole.members[i]] = group;
        }
      }
    }
    slices =
        sumSegments(scatter, *slices, count, Segments(targets, count, scatter.batches, groups));
    targets = std::move(groupTargets);
    count = groups;
  }
}

}  // namespace

void registerIndexingKernels() {
  addKernel<kernel::Gather>(kName, gather);
  addKernel<kernel::GatherGrad>(kName, gatherGrad);
}

}  // namespace weft::webgl
