#include "backends/webgl/kernels/reduce.h"

#include <fmt/format.h>
#include <bit>
#include <limits>
#include <numeric>

#include "backends/webgl/device.h"
#include "backends/webgl/shaders/program_writer.h"
#include "base/shape.h"

namespace weft::webgl {
namespace {

using Kind = Reduction::Kind;

// The most terms that one invocation takes for each result. More would leave a GPU idle on the
// later passes; fewer would need more passes.
constexpr int64_t kMaxTerms = 32;
// The longest row that one invocation takes whole, four elements at a time.
constexpr int64_t kMaxRowLength = 4 * kMaxTerms;

/// What a pass reads: a program, which after the first pass just reads the state that it left.
struct Source {
  Program program;
  Buffers inputs;

  /// What an earlier pass wrote.
  static Source of(const Buffers& buffers) {
    Source source{{.size = buffers[0]->size()}, buffers};
    for (int i = 0; i < std::ssize(buffers); ++i) {
      source.program.inputs.emplace_back();
      source.program.code.push_back({Op::input, buffers[i]->dtype(), {i, -1, -1}});
      source.program.outputs.push_back(i);
    }
    return source;
  }

  DType dtype() const { return program.code[program.outputs[0]].dtype; }
};

/// One pass: its shader's state is `ivec4 total, extra`, as library.glsl describes.
class Pass {
 public:
  Pass(const Source& source, const Reduction& reduction) : source_(source), reduction_(reduction) {}

  /// Folds [outer, rows] to [outer, chunks]. Each result reads the texels that its run touches.
  Buffers alongRows(const Fold& fold, int64_t chunks) {
    const std::string length = shader_.integer(ceilDiv(fold.rows, chunks));
    const std::string rows = shader_.integer(fold.rows);
    const std::string count = shader_.integer(fold.outer * chunks);
    const std::string byChunks = shader_.divisor(chunks);
    shader_.line(
        "void compute(int own, ivec2 here) {{\nivec4 totals = ivec4(0), extras = ivec4(0);");
    shader_.line("for (int index = 4 * own; index < min(4 * own + 4, {}); ++index) {{", count);
    shader_.line("int slab = quotient(index, {});", byChunks);
    shader_.line(
        "int origin = slab * {0}, first = origin + (index - slab * {1}) * {2};\n"
        "int end = min(first + {2}, origin + {0});",
        rows, shader_.integer(chunks), length);
    writeStart();
    shader_.line("int texel = first >> 2;\ndo {{");
    shader_.line("ivec4 place = 4 * texel + ivec4(0, 1, 2, 3);");
    writeTerm(Lanes::texel, "~below(place, ivec4(first)) & below(place, ivec4(end))",
              "place - origin");
    shader_.line("}} while (4 * ++texel < end);");
    for (const char* swizzle : {"zwxy", "yxwz"}) {
      writeCombine(fmt::format("total.{}", swizzle), fmt::format("extra.{}", swizzle), false);
    }
    shader_.line(
        "ivec4 chosen = matches(ivec4(index & 3), ivec4(0, 1, 2, 3));\n"
        "totals = choose(chosen, total.xxxx, totals);\nextras = choose(chosen, extra.xxxx, "
        "extras);\n}}");
    return launch("totals", "extras", fold.outer * chunks);
  }

  /// Folds [outer, rows, columns] to [outer, chunks, columns]. A chunk takes every `chunks`th row,
  /// so that neighbouring invocations read neighbouring texels.
  Buffers downColumns(const Fold& fold, int64_t chunks) {
    const int64_t width = chunks * fold.columns;
    const int64_t slab = fold.rows * fold.columns;
    const bool isAligned = width % 4 == 0 && (fold.outer == 1 || slab % 4 == 0);
    const std::string stride = shader_.integer(width);
    const std::string length = shader_.integer(slab);
    const std::string last = shader_.integer(fold.outer * width - 1);
    shader_.line(
        "void compute(int own, ivec2 here) {{\nivec4 index = min(4 * own + ivec4(0, 1, 2, 3), {});",
        last);
    shader_.line("ivec4 slab = quotient(index, {});", shader_.divisor(width));
    shader_.line("ivec4 offset = index - slab * {};", stride);
    shader_.line("ivec4 row = quotient(offset, {});", shader_.divisor(fold.columns));
    writeStart();
    shader_.line("int left = {};\ndo {{", shader_.integer(ceilDiv(fold.rows, chunks)));
    if (isAligned) {
      shader_.line("int texel = (slab.x * {} + offset.x) >> 2;", length);
    } else {
      shader_.line("ivec4 at = slab * {} + offset;", length);
    }
    writeTerm(isAligned ? Lanes::texel : Lanes::scattered,
              fmt::format("below(offset, ivec4({}))", length), "row");
    shader_.line("offset += {};\nrow += {};\n}} while (--left > 0);", stride,
                 shader_.integer(chunks));
    return launch("total", "extra", fold.outer * width);
  }

 private:
  bool isFloat() const { return source_.dtype() == DType::float32; }

  bool isFloatProduct() const { return isFloat() && reduction_.kind == Kind::prod; }

  int32_t identity() const {
    using Limits = std::numeric_limits<int32_t>;
    const auto either = [&](float real, int32_t whole) {
      return isFloat() ? std::bit_cast<int32_t>(real) : whole;
    };
    switch (reduction_.kind) {
      case Kind::prod: return either(1, 1);
      case Kind::min: return either(HUGE_VALF, Limits::max());
      case Kind::max: return either(-HUGE_VALF, Limits::min());
      default: return 0;
    }
  }

  void writeStart() {
    shader_.line("ivec4 identity = ivec4({}), total = identity, extra = ivec4({});",
                 shader_.integer(identity()), reduction_.givesIndices() ? -1 : 0);
  }

  /// Computes the source, and takes in the lanes for which the mask `inside` holds.
  void writeTerm(Lanes lanes, const std::string& inside, std::string row) {
    writeProgram(shader_, source_.program, source_.inputs, lanes);
    const auto& outputs = source_.program.outputs;
    std::string term = fmt::format("v{}", outputs[0]);
    if (!reduction_.givesIndices()) {
      const std::string exponent =
          outputs.size() > 1 ? fmt::format("v{} & ({})", outputs[1], inside) : "ivec4(0)";
      return writeCombine(fmt::format("choose({}, {}, identity)", inside, term), exponent, true);
    }
    if (outputs.size() > 1) {
      row = fmt::format("v{}", outputs[1]);
    } else {
      if (isFloat()) row = fmt::format("({}) | isNan(floats({}))", row, term);
      if (isFloat()) term = fmt::format("ordered(floats({}))", term);
      if (reduction_.kind == Kind::argMin) term = "~" + term;
    }
    writeCombine(term, fmt::format("({}) | ~({})", row, inside), true);
  }

  void writeCombine(const std::string& term, const std::string& extra, bool isOneOfMany) {
    if (reduction_.givesIndices())
      return shader_.line("keepBest(total, extra, {}, {});", term, extra);
    if (isFloatProduct())
      return shader_.line("multiplyCarefully(total, extra, {}, {});", term, extra);
    if (reduction_.kind == Kind::sum && isFloat() && isOneOfMany) {
      return shader_.line("addCarefully(total, extra, {});", term);
    }
    constexpr std::array kOps{"add", "mul", "minimum", "maximum"};
    const DType dtype = source_.dtype();
    shader_.line("total = {};", callOf(kOps[static_cast<size_t>(reduction_.kind)],
                                       std::array<std::string, 2>{"total", term},
                                       std::array{dtype, dtype}, dtype));
  }

  Buffers launch(std::string_view total, std::string_view extra, int64_t size) {
    const bool isLast = size == reduction_.resultSize();
    std::vector<DType> dtypes{reduction_.givesIndices() ? DType::int32 : source_.dtype()};
    if (!isLast && (reduction_.givesIndices() || isFloatProduct())) {
      dtypes.push_back(DType::int32);
      shader_.line("result0 = {};\nresult1 = {};\n}}", total, extra);
    } else if (reduction_.givesIndices()) {
      shader_.line("result0 = max({}, 0);\n}}", extra);
    } else if (isFloatProduct()) {
      shader_.line("result0 = withExponent({}, {});\n}}", total, extra);
    } else {
      shader_.line("result0 = {};\n}}", total);
    }
    return Device::instance().launch(shader_, size, dtypes);
  }

  const Source& source_;
  const Reduction& reduction_;
  Shader shader_;
};

}  // namespace

BufferPtr reduce(const Program& program, const Buffers& inputs, const Reduction& reduction) {
  Source source{program, inputs};
  for (Fold fold : reduction.folds) {
    do {
      Pass pass(source, reduction);
      const bool linesUp = fold.outer == 1 || fold.rows % 4 == 0;
      if (fold.columns == 1 && (fold.rows <= kMaxRowLength || !linesUp)) {
        const int64_t chunks = ceilDiv(fold.rows, kMaxRowLength);
        source = Source::of(pass.alongRows(fold, chunks));
        fold.rows = chunks;
      } else {
        // As many chunks as make a row of them a whole number of texels.
        const int64_t chunks =
            fold.rows <= kMaxTerms
                ? 1
                : roundUp(ceilDiv(fold.rows, kMaxTerms), 4 / std::gcd<int64_t>(fold.columns, 4));
        source = Source::of(pass.downColumns(fold, chunks));
        fold.rows = chunks;
      }
    } while (fold.rows > 1);
  }
  return source.inputs[0];
}

BufferPtr reduce(const BufferPtr& input, const Reduction& reduction) {
  const Source source = Source::of({input});
  return reduce(source.program, source.inputs, reduction);
}

}  // namespace weft::webgl
