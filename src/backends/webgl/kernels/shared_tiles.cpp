#include "backends/webgl/kernels/shared_tiles.h"

#include "backends/webgl/device.h"
#include "base/shape.h"

namespace weft::webgl {
namespace {

constexpr std::array<SumTile, 1> kSharedTile{{{4, 1}}};
constexpr int kSharedSteps = 4;
constexpr int kSharedSide = 4 * Shader::kGroupSide;  ///< In places, and in channels.
// The texels of one step. With two to spare, neighbouring invocations write to different banks.
constexpr int kSharedPitch = kSharedSide + 2;

std::atomic<bool> sharesTilesAlways = false;

}  // namespace

bool suitsSharedTiles(int64_t width, int64_t channels, int64_t steps) {
  const Device& device = Device::instance();
  if (!device.usesCompute()) return false;
  if (sharesTilesAlways) return true;
  const auto filled = [](int64_t length, int64_t side) {
    return static_cast<double>(length) / static_cast<double>(roundUp(length, side));
  };
  constexpr double kLeastFilled = 0.6;
  return !device.isSoftware() && steps >= kSharedSteps &&
         filled(width, kSharedSide) * filled(channels, kSharedSide) >= kLeastFilled;
}

void shareTilesAlways(bool always) { sharesTilesAlways = always; }

Sums sharedSums(DType dtype, int64_t lines, int64_t width, int64_t channels, int64_t steps) {
  return {.dtype = dtype,
          .lines = lines,
          .width = width,
          .channels = channels,
          .steps = steps,
          .tiles = kSharedTile,
          .isShared = true};
}

void declareSharedTiles(Shader& shader) {
  shader.line("shared T lefts[{0}];\nshared T rights[{0}];\nshared int insides[{0}];",
              kSharedSteps * kSharedPitch);
}

void writeSharedSteps(Shader& shader, const Sums& sums, bool isTransposed, bool isMasked,
                      const std::function<void(Shader&)>& fetch) {
  // Each invocation fills one of a step's slots: on the left that of a place, and on the right that
  // of a term and a texel of channels.
  shader.line("int turn = here.x & 3, slot = 4 * here.y + (here.x >> 2);");
  shader.line("int fetchedX = min(x - 4 * here.y + slot, {});", shader.integer(sums.width - 1));
  shader.line("int fetchedColumn = column - here.x + (slot & 15), j = slot >> 4;");
  shader.line("int own = turn * {} + slot;\ndo {{\n{{", kSharedPitch);
  shader.line("int line = ownLine, x = fetchedX, column = fetchedColumn;");
  shader.line("int nth = min(first + turn, end - 1);\nT a, b;\nbool inside = true;");
  fetch(shader);
  shader.line("lefts[own] = first + turn < end ? a : T(0);");
  shader.line("rights[own] = first + turn < end ? b : T(0);");
  if (isMasked) shader.line("insides[own] = int(inside);");
  shader.line("}}\nmemoryBarrierShared();\nbarrier();");

  for (int step = 0; step < kSharedSteps; ++step) {
    shader.line("{{");
    for (int j = 0; j < 4; ++j) {
      shader.line("T {}{} = rights[{} + here.x];", isTransposed ? 'w' : 'b', j,
                  step * kSharedPitch + j * Shader::kGroupSide);
    }
    for (int j = 0; isTransposed && j < 4; ++j) {
      shader.line("T b{0} = T(w0[{0}], w1[{0}], w2[{0}], w3[{0}]);", j);
    }
    for (int r = 0; r < kSharedTile[0].width; ++r) {
      const std::string slot = fmt::format("{} + 4 * here.y", step * kSharedPitch + r);
      std::string sum = fmt::format("a{0}.x * b0 + a{0}.y * b1 + a{0}.z * b2 + a{0}.w * b3", r);
      if (isMasked) sum = fmt::format("insides[{}] != 0 ? {} : T(0)", slot, sum);
      shader.line("T a{0} = lefts[{1}];\ns{0}_0 += {2};", r, slot, sum);
    }
    shader.line("}}");
  }
  shader.line("memoryBarrierShared();\nbarrier();\nfirst += {};\n}} while (first < end);",
              kSharedSteps);
}

}  // namespace weft::webgl
