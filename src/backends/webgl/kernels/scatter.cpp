// A shader can't scatter, so each result gathers its own terms. The host sorts the indices for it,
// unless they are only on the device and so few that each result can search them all.
#include "ir/indexing/scatter.h"

#include <algorithm>
#include <numeric>

#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/kernels/gather.h"
#include "backends/webgl/shaders/elements.h"

namespace weft::webgl {
namespace {

/// The terms of a popular index are first summed in groups of so many: drivers cut long loops
/// short.
constexpr int32_t kMostTermsInGroup = 128;

/// Whether so many results should each search the indices, rather than wait for the device.
bool isWorthSearching(const ir::IndexedSlices& layout, const Array& indices, int64_t results) {
  constexpr int64_t kMostIndices = 4096;
  constexpr int64_t kMostComparisons = int64_t{1} << 26;
  return !isAtHand(indices) && layout.count <= kMostIndices &&
         results * layout.count <= kMostComparisons;
}

/// The host is about to use them as places in its own memory, so it can't leave the check for
/// later.
std::shared_ptr<const HostBuffer> checkedIndices(const ir::IndexedSlices& layout,
                                                 const Array& indices) {
  auto values = valuesOf(indices);
  layout.checkIndices(*values);
  return values;
}

/// For each batch and row of a result, the rows of its input that add up to it.
struct Segments {
  /// `targets` has, for each batch, the result's row for each of `count` rows, or -1 for none.
  Segments(std::span<const int32_t> targets, int64_t count, int64_t batches, int64_t resultRows)
      : rows(resultRows), starts(batches * rows + 1), members(targets.size()) {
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

BufferPtr sumSegments(const ir::IndexedSlices& layout, const Buffer& slices, int64_t count,
                      const Segments& segments) {
  const BufferPtr starts = uploadTable(segments.starts);
  const BufferPtr members = uploadTable(segments.members);
  const int64_t size = layout.batches * layout.outer * segments.rows * layout.inner;
  const DType dtype = layout.result.dtype;
  return computeElements(dtype, size, layout.inner % 4 == 0, [&](Shader& shader) {
    takeRow(shader, layout, segments.rows);
    shader.line(
        "ivec4 total = ivec4(0), lost = total;\n"
        "for (int i = pick({0}, entry), end = pick({0}, entry + 1); i < end; ++i) {{",
        shader.sampler(*starts));
    shader.line("row = pick({}, i);", shader.sampler(*members));
    shader.line("row += index * {};", shader.integer(count));
    const std::string inner = shader.integer(layout.inner);
    shader.line("ivec4 term = readAt({}, row * {} + column);", shader.sampler(slices), inner);
    shader.line("{}\n}}\nreturn total;", additionOf(dtype, "term"));
  });
}

/// It adds in the same groups as a sum by sorting, and so gives the same bits.
BufferPtr sumBySearching(const ir::IndexedSlices& layout, Inputs inputs) {
  const auto& [dtype, shape] = layout.result;
  const std::string functions =
      fmt::format("void addTo(inout ivec4 total, inout ivec4 lost, ivec4 term) {{ {} }}",
                  additionOf(dtype, "term"));
  const auto write = [&](Shader& shader) {
    takeRow(shader, layout, layout.length);
    shader.line("int count = {}, terms = 0;", shader.integer(layout.count));
    shader.line("int first = quotient(index, {}) * count;", shader.divisor(layout.outer));
    shader.line("ivec4 total = ivec4(0), lost = total, group = total, groupLost = total;");
    shader.line("for (int i = 0; i < count; ++i) {{\nif (pick({}, first + i) != row) continue;",
                shader.sampler(*inputs[1].buffer));
    const std::string inner = shader.integer(layout.inner);
    shader.line("addTo(group, groupLost, readAt({}, (index * count + i) * {} + column));",
                shader.sampler(*inputs[0].buffer), inner);
    shader.line(
        "if (++terms < {}) continue;\n"
        "addTo(total, lost, group);\ngroup = groupLost = ivec4(0);\nterms = 0;\n}}\n"
        "if (terms > 0) addTo(total, lost, group);\nreturn total;",
        kMostTermsInGroup);
  };
  return computeElements(dtype, shape.elements(), layout.inner % 4 == 0, write, functions);
}

/// Slices whose index is out of range are left out.
BufferPtr sumByIndex(const ir::IndexedSlices& layout, Inputs inputs) {
  checkIndices(layout, inputs[1]);
  BufferPtr slices = inputs[0].buffer;
  const int64_t size = layout.result.shape.elements();
  if (isEmptyResult(size) || slices->size() == 0) return zeroBuffer(layout.result.dtype, size);
  if (isWorthSearching(layout, inputs[1], size)) return sumBySearching(layout, inputs);
  const auto indices = checkedIndices(layout, inputs[1]);
  std::vector<int32_t> targets(indices->data<int32_t>(),
                               indices->data<int32_t>() + indices->size());
  std::ranges::replace_if(
      targets, [&](int32_t row) { return row >= layout.length; }, -1);
  int64_t count = layout.count;
  while (true) {
    const Segments whole(targets, count, layout.batches, layout.length);
    if (whole.longest <= kMostTermsInGroup) return sumSegments(layout, *slices, count, whole);

    const int64_t groups = std::min(count, layout.length) + count / kMostTermsInGroup;
    std::vector<int32_t> groupTargets(layout.batches * groups, -1);
    for (int64_t batch = 0; batch < layout.batches; ++batch) {
      int32_t group = -1;
      for (int32_t row = 0; row < layout.length; ++row) {
        const int32_t* start = &whole.starts[batch * layout.length + row];
        for (int32_t i = start[0]; i < start[1]; ++i) {
          if ((i - start[0]) % kMostTermsInGroup == 0) groupTargets[batch * groups + ++group] = row;
          targets[batch * count + whole.members[i]] = group;
        }
      }
    }
    slices = sumSegments(layout, *slices, count, Segments(targets, count, layout.batches, groups));
    targets = std::move(groupTargets);
    count = groups;
  }
}

/// For each row, the last update that names it, or -1.
BufferPtr lastUpdatesOf(const ir::IndexedSlices& replace, const Array& indices) {
  if (isWorthSearching(replace, indices, replace.length)) {
    return computeElements(DType::int32, replace.length, false, [&](Shader& shader) {
      shader.line("int last = -1;\nfor (int i = 0; i < {}; ++i) {{", shader.integer(replace.count));
      shader.line("if (pick({}, i) == index) last = i;\n}}\nreturn ivec4(last);",
                  shader.sampler(*indices.buffer));
    });
  }
  const auto values = checkedIndices(replace, indices);
  const std::span rows(values->data<int32_t>(), replace.count);
  std::vector<int32_t> lastUpdates(replace.length, -1);
  for (int32_t i = 0; i < std::ssize(rows); ++i) lastUpdates[rows[i]] = i;
  return uploadTable(lastUpdates);
}

BufferPtr replaceRows(const ir::IndexedSlices& replace, Inputs inputs) {
  checkIndices(replace, inputs[1]);
  const auto& [dtype, shape] = replace.result;
  if (isEmptyResult(shape.elements())) return zeroBuffer(dtype, 0);
  const BufferPtr table = lastUpdatesOf(replace, inputs[1]);
  const BufferPtr updates = textureOf(inputs[2]);
  const auto write = [&](Shader& shader) {
    const std::string matrix = shader.sampler(*inputs[0].buffer);
    if (inputs[0].shape.empty()) {
      shader.line("ivec4 old = fetch({}, 0).xxxx;", matrix);
    } else {
      shader.line("ivec4 old = readAt({}, index);", matrix);
    }
    takeAxis(shader, "column", replace.inner);
    shader.line("int row = pick({}, index);", shader.sampler(*table));
    const std::string inner = shader.integer(replace.inner);
    shader.line("return choose(ivec4(row >> 31), old, readAt({}, max(row, 0) * {} + column));",
                shader.sampler(*updates), inner);
  };
  return computeElements(dtype, shape.elements(), replace.inner % 4 == 0, write);
}

/// A shader can't tell the caller that a sum doesn't fit.
bool cannotOverflow(ir::Types inputs) { return inputs[0].dtype != DType::int32; }

}  // namespace

void registerScatterKernels() {
  addKernel<ir::GatherV2Grad, sumByIndex>(kName);
  addKernel<ir::UnsortedSegmentSum, sumByIndex>(kName, cannotOverflow);
  addKernel<ir::BinSum, sumByIndex>(kName, cannotOverflow);
  addKernel<ir::ReplaceRows, replaceRows>(kName);
}

}  // namespace weft::webgl
