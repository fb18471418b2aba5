#include "backends/webgl/kernels/windows.h"

#include <fmt/format.h>
#include <algorithm>

#include "backends/webgl/kernels/reduce.h"
#include "base/shape.h"

namespace weft::webgl {

Windows::Windows(int64_t batch, std::vector<Axis> axes, int64_t channels)
    : axes_(std::move(axes)), channels_(channels), size_(batch * channels) {
  std::vector<int32_t> table;
  for (const Axis& axis : axes_) {
    size_ *= axis.result;
    int64_t& longest = longest_.emplace_back(1);
    for (int64_t place = 0; place < axis.result; ++place) {
      const auto [first, count, tap, divisor] = axis.sideAt(place);
      longest = std::max(longest, count);
      table.insert(table.end(), {static_cast<int32_t>(first), static_cast<int32_t>(count),
                                 static_cast<int32_t>(tap), static_cast<int32_t>(divisor)});
    }
  }
  sides_ = uploadTable(table);
}

// Drivers cut long loops short: llvmpipe after 65,535 rounds of all a shader's loops. And a few
// results with large windows would leave most of a GPU idle.
std::vector<int64_t> Windows::piecesAlongAxes() const {
  constexpr double kFewestTerms = 64;
  constexpr double kMostTerms = 1024;
  constexpr double kEnoughResults = 1 << 14;
  auto work = static_cast<double>(size_);
  for (const int64_t side : longest_) work *= static_cast<double>(side);
  auto terms = static_cast<int64_t>(std::clamp(work / kEnoughResults, kFewestTerms, kMostTerms));
  std::vector<int64_t> pieces(axes_.size());
  for (size_t i = axes_.size(); i-- > 0;) {
    pieces[i] = ceilDiv(longest_[i], terms);
    terms /= ceilDiv(longest_[i], pieces[i]);
  }
  return pieces;
}

BufferPtr Windows::fold(Reduction::Kind kind, DType dtype,
                        const std::function<Fold(Shader&)>& write,
                        std::string_view functions) const {
  const std::vector<int64_t> pieces = piecesAlongAxes();
  const int64_t count = Shape(pieces).elements();
  const auto writeElement = [&](Shader& shader) {
    if (count > 1) {
      takeAxis(shader, "self", size_);
      for (size_t i = 0; i < axes_.size(); ++i) takeAxis(shader, fmt::format("q{}", i), pieces[i]);
    }
    shader.line("{}", count > 1 ? "index = self;" : "int self = index;");
    takeAxis(shader, "channel", channels_);
    for (size_t i = axes_.size(); i-- > 0;) {
      takeAxis(shader, fmt::format("p{}", i), axes_[i].result);
    }

    const Fold fold = write(shader);
    const std::string sides = shader.sampler(*sides_);
    // llvmpipe runs the body of a `for` once more after its test fails, but not that of a `do`.
    std::string loops;
    std::string ends;
    shader.line("bool isFilled = true;");
    int64_t offset = 0;
    for (size_t i = 0; i < axes_.size(); offset += axes_[i++].result) {
      shader.line("ivec4 side{0} = fetch({1}, {2} + p{0});", i, sides, shader.integer(offset));
      if (count > 1) {
        shader.line("int begin{0} = q{0} * {1}, end{0} = min(begin{0} + {1}, side{0}.y);", i,
                    shader.integer(ceilDiv(longest_[i], pieces[i])));
      } else {
        shader.line("int begin{0} = 0, end{0} = side{0}.y;", i);
      }
      shader.line("isFilled = isFilled && begin{0} < end{0};", i);
      ends.insert(0, fmt::format("}} while (++i{0} < end{0});\n", i));
      const std::string step = shader.integer(axes_[i].step);
      loops += fmt::format(
          "int i{0} = begin{0};\ndo {{\n"
          "int s{0} = side{0}.x + i{0} * {1}, at{2} = at{0} * {3} + s{0};\n",
          i, step, i + 1, shader.integer(axes_[i].source));
    }
    shader.line("int at0 = index;\n{}\nif (isFilled) {{\n{}", fold.start, loops);
    shader.line("int from = at{} * {} + channel;", axes_.size(), shader.integer(channels_));
    shader.line("{}\n{}}}\nreturn {};", fold.step, ends, fold.result);
  };
  const BufferPtr parts =
      computeElements(dtype, count * size_, channels_ % 4 == 0, writeElement, functions);
  return count == 1 ? parts : reduce(parts, {kind, {{1, count, size_}}});
}

BufferPtr Windows::sum(const std::function<std::string(Shader&)>& term,
                       std::string_view functions) const {
  std::string divisor = "1.0";
  for (size_t i = 0; i < axes_.size(); ++i) divisor += fmt::format(" * float(side{}.w)", i);
  const auto write = [&](Shader& shader) -> Fold {
    return {"ivec4 total = ivec4(0), lost = total;", additionOf(DType::float32, term(shader)),
            fmt::format("bits(div_f(floats(total), vec4(max({}, 1.0))))", divisor)};
  };
  return fold(Reduction::Kind::sum, DType::float32, write, functions);
}

BufferPtr Windows::sum(const Buffer& source) const {
  return sum(
      [&](Shader& shader) { return fmt::format("readAt({}, from)", shader.sampler(source)); });
}

}  // namespace weft::webgl
