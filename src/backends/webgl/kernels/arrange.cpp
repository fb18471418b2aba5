#include "backends/webgl/kernels/arrange.h"

#include <fmt/format.h>
#include <algorithm>

#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/shaders/elements.h"
#include "base/memory/host_buffer.h"

namespace weft::webgl {
namespace {

bool isWholeTexels(int64_t count) { return count % 4 == 0; }

/// Launches a shader that takes each element of its result from somewhere else.
///
/// `locate(shader)` writes statements that, for the element at `int index`, set `ivec4 found` to
/// the texel that holds it and `int from` to its index there. `isAligned` says that whole texels
/// move.
BufferPtr copyElements(DType dtype, int64_t size, bool isAligned,
                       const std::function<void(Shader&)>& locate) {
  return computeElements(dtype, size, isAligned, [&](Shader& shader) {
    shader.line("ivec4 found;\nint from = 0;");
    locate(shader);
    shader.line("return {};", isAligned ? "found" : "ivec4(lane(found, from))");
  });
}

/// Joins matrices of `rows` rows side by side. Many are joined in groups, and those in turn.
BufferPtr join(std::span<const BufferPtr> parts, int64_t rows) {
  constexpr size_t kMaxParts = 4;
  if (parts.size() == 1) return parts[0];
  if (parts.size() > kMaxParts) {
    Buffers groups;
    for (size_t i = 0; i < parts.size(); i += kMaxParts) {
      groups.push_back(join(parts.subspan(i, std::min(kMaxParts, parts.size() - i)), rows));
    }
    return join(groups, rows);
  }
  int64_t size = 0;
  bool isAligned = true;
  for (const BufferPtr& part : parts) {
    size += part->size();
    isAligned &= isWholeTexels(part->size() / rows);
  }
  return copyElements(parts[0]->dtype(), size, isAligned, [&](Shader& shader) {
    takeAxis(shader, "column", size / rows);
    for (const BufferPtr& part : parts) {
      const std::string width = shader.integer(part->size() / rows);
      shader.line(
          "if (uint(column) < uint({0})) {{\nfrom = index * {0} + column;\nfound = fetch({1}, from "
          ">> 2);\n}}\ncolumn -= {0};",
          width, shader.sampler(*part));
    }
  });
}

BufferPtr concat(const ir::ConcatPlan& concat, Inputs inputs) {
  Buffers parts;
  for (const Array& input : inputs) {
    if (input.buffer->size() > 0) parts.push_back(input.buffer);
  }
  return parts.empty() ? inputs[0].buffer : join(parts, concat.outer);
}

/// The elements of `inner` where the padding puts them. `around(shader)` locates all the others.
BufferPtr placeInside(const ir::PadPlan& pad, const Buffer& inner,
                      const std::function<void(Shader&)>& around) {
  const auto [before, length, padded] = pad.axes.back();
  const bool isAligned = isWholeTexels(before) && isWholeTexels(length) && isWholeTexels(padded);
  return copyElements(inner.dtype(), pad.result.shape.elements(), isAligned, [&](Shader& shader) {
    around(shader);
    if (inner.size() == 0) return;
    shader.line("bool inside = true;\nint within = 0;");
    int64_t stride = 1;
    for (size_t i = pad.axes.size(); i-- > 0; stride *= pad.axes[i].length) {
      takeAxis(shader, fmt::format("p{}", i), pad.axes[i].padded);
      shader.line("p{} -= {};", i, shader.integer(pad.axes[i].before));
      shader.line("inside = inside && uint(p{}) < uint({});", i,
                  shader.integer(pad.axes[i].length));
      shader.line("within += p{} * {};", i, shader.integer(stride));
    }
    shader.line("if (inside) {{\nfrom = within;\nfound = fetch({}, from >> 2);\n}}",
                shader.sampler(inner));
  });
}

BufferPtr copyUpdated(const ir::SliceUpdatePlan& plan, Inputs inputs) {
  if (inputs[1].buffer->size() == 0) return inputs[0].buffer;
  ir::Pad margins;
  for (int axis = 0; axis < plan.result.shape.rank(); ++axis) {
    margins.paddings.push_back(plan.box.begin[axis]);
    margins.paddings.push_back(plan.result.shape[axis] - plan.box.begin[axis] -
                               plan.box.size[axis]);
  }
  return placeInside(margins.infer({&plan.region.result, 1}), *inputs[1].buffer,
                     [&](Shader& shader) {
                       shader.line("from = index;\nfound = fetch({}, from >> 2);",
                                   shader.sampler(*inputs[0].buffer));
                     });
}

}  // namespace

BufferPtr copyView(const ir::View& view, Inputs inputs) {
  const int64_t size = view.result.shape.elements();
  if (view.isContiguous() && size == inputs[0].buffer->size()) return inputs[0].buffer;
  const auto& axes = view.axes;
  const bool isAligned = axes.back().stride == 1 && isWholeTexels(axes.back().length) &&
                         isWholeTexels(view.offset) &&
                         std::all_of(axes.begin(), axes.end() - 1,
                                     [](auto axis) { return isWholeTexels(axis.stride); });
  return copyElements(inputs[0].dtype(), size, isAligned, [&](Shader& shader) {
    shader.line("from = {};", shader.integer(view.offset));
    for (size_t i = axes.size(); i-- > 0;) {
      takeAxis(shader, fmt::format("p{}", i), axes[i].length);
      shader.line("from += p{} * {};", i, shader.integer(axes[i].stride));
    }
    shader.line("found = fetch({}, from >> 2);", shader.sampler(*inputs[0].buffer));
  });
}

BufferPtr copyPadded(const ir::PadPlan& pad, Inputs inputs) {
  const DType dtype = inputs[0].dtype();
  const HostBuffer value = filledBuffer(dtype == DType::boolean ? DType::int32 : dtype, 1,
                                        dtype == DType::boolean && pad.value != 0 ? 1 : pad.value);
  return placeInside(pad, *inputs[0].buffer, [&](Shader& shader) {
    shader.line("found = ivec4({});", shader.integer(*static_cast<const int32_t*>(value.bytes())));
  });
}

void registerArrangeKernels() {
  addKernel<ir::Transpose, copyView>(kName);
  addKernel<ir::Slice, copyView>(kName);
  addKernel<ir::StridedSlice, copyView>(kName);
  addKernel<ir::Reverse, copyView>(kName);
  addKernel<ir::Tile, copyView>(kName);
  addKernel<ir::Pad, copyPadded>(kName);
  addKernel<ir::SliceUpdate, copyUpdated>(kName);
  addKernel<ir::ConcatV2, concat>(kName);
}

}  // namespace weft::webgl
