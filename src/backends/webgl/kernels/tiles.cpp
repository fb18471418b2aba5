#include "backends/webgl/kernels/tiles.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>

#include "backends/kernel_registry.h"
#include "backends/webgl/backend.h"
#include "backends/webgl/device.h"
#include "backends/webgl/kernels/arrange.h"
#include "backends/webgl/kernels/shared_tiles.h"
#include "backends/webgl/shaders/elements.h"
#include "backends/webgl/shaders/program_writer.h"
#include "base/shape.h"

namespace weft::webgl {
namespace {

// A longer sum is split into chunks. That bounds its rounding error, and a shader's loops, which
// llvmpipe cuts short after 65535 turns in all.
constexpr int64_t kMaxChunkSteps = 256;
// To occupy an idle device a sum is split further, but not into less than is worth a second launch.
constexpr int64_t kMinChunkSteps = 32;
// Chunks are computed side by side as far as their sums fit in this many texels, and beyond that
// one after another, so that neither memory nor one launch's time grows with the sums' length.
constexpr int64_t kMaxPartialTexels = int64_t{1} << 20;
// A fragment shader stores one texel in each of at most so many textures.
constexpr int kFragmentTileWidth = 4;

/// The invocations that it takes to keep the device busy.
int64_t busyInvocations() { return Device::instance().isSoftware() ? 128 : 16384; }

/// The inputs of an epilogue's program, with these sums first.
Buffers programInputs(BufferPtr sums, Inputs inputs) {
  Buffers buffers{std::move(sums)};
  for (const Array& input : inputs.subspan(ir::kProgramInputs)) {
    const bool isUniform = input.buffer->size() == 1 && isAtHand(input);
    buffers.push_back(isUniform ? valuesOf(input) : input.buffer);
  }
  return buffers;
}

/// Whether the tiles' texels are those of the program, and a shader can read all that both need.
bool takesProgram(const Sums& sums, const ir::Epilogue& epilogue, Inputs inputs) {
  constexpr int kFactorsAndEarlierSums = 3;
  const auto isTexture = [](const BufferPtr& input) { return input && input->host() == nullptr; };
  const std::array parts{epilogue.hasScales, epilogue.hasBias, epilogue.hasResidual,
                         epilogue.hasSlopes};
  const int64_t textures = kFactorsAndEarlierSums + std::ranges::count(parts, true) +
                           std::ranges::count_if(programInputs(nullptr, inputs), isTexture);
  return sums.channels % 4 == 0 && textures <= kMaxTextures;
}

/// GLSL that applies the epilogue to a sum in the tile's texel `c`.
std::string withEpilogue(std::string sum, const ir::Epilogue& epilogue, bool clamps, int c,
                         std::string_view place) {
  // `keep` stops the compiler from merging steps, which would change the rounding.
  if (epilogue.hasScales) sum = fmt::format("keep({}) * scales{}", sum, c);
  if (epilogue.hasBias) sum = fmt::format("keep({}) + bias{}", sum, c);
  if (epilogue.hasResidual) sum = fmt::format("keep({}) + residualAt({})", sum, place);
  if (epilogue.hasSlopes) sum = fmt::format("leaky({}, slopes{})", sum, c);
  if (clamps) sum = fmt::format("clamped({}, low, high)", sum);
  return sum;
}

/// The sums, in tiles of one shape.
class TiledSums {
 public:
  TiledSums(const Sums& sums, const SumTile& tile)
      : sums_(sums),
        tile_(tile),
        texels_(texelsFor(sums.channels)),
        spacing_(tile.width == 1 ? 1 : sums.spacing),
        side_(sums.isShared ? Shader::kGroupSide : 1),
        across_(ceilDiv(ceilDiv(sums.width, spacing_), tile.width * side_) * spacing_),
        down_(ceilDiv(texels_, tile.texels * side_)) {}

  int64_t resultTexels() const { return sums_.lines * sums_.width * texels_; }
  int64_t tiles() const { return sums_.lines * across_ * down_ * side_ * side_; }

  /// An estimate of the time, in fetches.
  double cost() const {
    constexpr double kNever = std::numeric_limits<double>::infinity();
    constexpr double kMergeCost = 8;
    if (needsMerging() && (tile_.width != kFragmentTileWidth || tile_.texels != 1)) return kNever;
    const int64_t chunks = ceilDiv(sums_.steps, kMaxChunkSteps);
    const auto invocations = static_cast<double>(std::max(tiles() * chunks, busyInvocations()));
    const auto steps = static_cast<double>(std::min(sums_.steps, kMaxChunkSteps));
    const double step = tile_.width + 4 * tile_.texels + tile_.size();
    return invocations * (steps * step + (needsMerging() ? kMergeCost * tile_.size() : 0));
  }

  /// One launch: `chunks` results, each of `length` steps, from the step `start` on.
  struct Pass {
    int64_t start;
    int64_t length;
    int64_t chunks;
    BufferPtr earlier;  ///< If any, what the passes before gave, to add to.
  };

  BufferPtr launch(const Pass& pass, const ir::EpiloguePlan& epilogue, Inputs inputs,
                   const StepWriter& writeSteps) const {
    Shader shader;
    if (epilogue.program) {
      shader.line("ivec4 finish(ivec4 given, int texel) {{");
      writeProgram(shader, *epilogue.program, programInputs(nullptr, inputs), Lanes::texel);
      shader.line("return v{};\n}}", epilogue.program->outputs[0]);
    }
    writeStart(shader, pass);
    if (sums_.steps > 0) {
      shader.line("if (first < end) {{\nint line = ownLine, x = ownX;");
      writeSteps(shader, tile_);
      shader.line("}}");
    }
    writeEnd(shader, pass, epilogue, inputs);

    Device& device = Device::instance();
    const int64_t invocations = pass.chunks * tiles();
    const int64_t size = 4 * pass.chunks * resultTexels();
    if (sums_.isShared) {
      shader.scatterInGroups(invocations / (side_ * side_));
    } else if (device.usesCompute()) {
      shader.scatter(invocations);
    }
    if (!needsMerging()) return device.launch(shader, size, sums_.dtype);
    return merge(device.launch(shader, 4 * invocations, std::vector(tile_.width, sums_.dtype)),
                 size);
  }

 private:
  bool needsMerging() const { return tile_.size() > 1 && !Device::instance().usesCompute(); }

  void writeStart(Shader& shader, const Pass& pass) const {
    shader.line("{}", sums_.dtype == DType::float32 ? "#define T vec4\n#define toT(x) floats(x)"
                                                    : "#define T uvec4\n#define toT(x) uvec4(x)");
    if (sums_.isShared) declareSharedTiles(shader);
    shader.line("void compute(int chunk, ivec2 here) {{");
    shader.line("int column = takeDigit(chunk, {});", shader.divisor(down_));
    shader.line("int ownX = takeDigit(chunk, {});", shader.divisor(across_));
    if (sums_.isShared) {
      shader.line("column = column * {0} + here.x;\nownX = ownX * {0} + here.y;", side_);
    }
    shader.line("column *= {};", tile_.texels);
    shader.line("int phase = takeDigit(ownX, {});", shader.divisor(spacing_));
    shader.line("int spacing = {};\nownX = ownX * {} * spacing + phase;", shader.integer(spacing_),
                tile_.width);
    shader.line("int width = {}, texels = {};", shader.integer(sums_.width),
                shader.integer(texels_));
    shader.line("int place = (chunk * width + ownX) * texels + column;");
    shader.line("int ownLine = takeDigit(chunk, {});", shader.divisor(sums_.lines));
    const std::string length = shader.integer(pass.length);
    shader.line("int first = {} + chunk * {};", shader.integer(pass.start), length);
    shader.line("int end = min(first + {}, {});", length, shader.integer(sums_.steps));
    for (int i = 0; i < tile_.size(); ++i) {
      shader.line("T s{}_{} = T(0);", i / tile_.texels, i % tile_.texels);
    }
  }

  void writeEnd(Shader& shader, const Pass& pass, const ir::EpiloguePlan& epilogue,
                Inputs inputs) const {
    if (pass.earlier) defineReader(shader, "earlierAt", *pass.earlier);
    if (epilogue.hasResidual) defineReader(shader, "residualAt", *inputs[ir::kResidual].buffer);
    if (epilogue.hasScales) defineReader(shader, "scalesAt", *inputs[ir::kScales].buffer);
    if (epilogue.hasBias) defineReader(shader, "biasAt", *inputs[ir::kBias].buffer);
    if (epilogue.hasSlopes) defineReader(shader, "slopesAt", *inputs[ir::kSlopes].buffer);
    // Bounds cost little, and a model needs fewer programs if its layers differ only in them.
    const bool clamps = epilogue.clamps || epilogue.hasBias;
    if (clamps) {
      shader.line("int low = {}, high = {};", shader.integer(std::bit_cast<int32_t>(epilogue.low)),
                  shader.integer(std::bit_cast<int32_t>(epilogue.high)));
    }
    shader.line("int own = column;");
    if (sums_.groups > 1) {
      shader.line("int pixel = ownX;\nown += texels * takeDigit(pixel, {});",
                  shader.divisor(sums_.groups));
    }
    for (int c = 0; c < tile_.texels; ++c) {
      if (epilogue.hasScales) shader.line("T scales{0} = scalesAt(own + {0});", c);
      if (epilogue.hasBias) shader.line("T bias{0} = biasAt(own + {0});", c);
      if (epilogue.hasSlopes) shader.line("T slopes{0} = slopesAt(own + {0});", c);
      for (int r = 0; r < tile_.width; ++r) {
        const std::string place = fmt::format("place + {} * spacing * texels + {}", r, c);
        std::string value = fmt::format("s{}_{}", r, c);
        if (pass.earlier) value = fmt::format("{} + earlierAt({})", value, place);
        value = fmt::format("{}({})", sums_.dtype == DType::float32 ? "bits" : "ivec4",
                            withEpilogue(value, epilogue, clamps, c, place));
        if (epilogue.program) value = fmt::format("finish({} ^ ZERO, {})", value, place);
        if (Device::instance().usesCompute()) {
          shader.line("if (ownX + {} * spacing < width && column + {} < texels) store({}, {});", r,
                      c, place, value);
        } else {
          shader.line("result{} = {};", r, value);
        }
      }
    }
    shader.line("}}");
  }

  /// Puts the places of each tile, which a fragment shader left in a texture each, side by side.
  BufferPtr merge(const Buffers& places, int64_t size) const {
    Shader shader;
    shader.line("void compute(int line, ivec2 here) {{\nline = min(line, {});",
                shader.integer(size / 4 - 1));
    shader.line("int column = takeDigit(line, {});", shader.divisor(texels_));
    shader.line("int x = takeDigit(line, {});", shader.divisor(sums_.width));
    shader.line("int phase = takeDigit(x, {});", shader.divisor(spacing_));
    shader.line("int tile = (line * {} + (x >> 2) * {} + phase) * {} + column;",
                shader.integer(across_), shader.integer(spacing_), shader.integer(texels_));
    for (int r = 0; r < kFragmentTileWidth; ++r) {
      shader.line("if ((x & 3) == {}) result0 = fetch({}, tile);", r, shader.sampler(*places[r]));
    }
    shader.line("}}");
    return Device::instance().launch(shader, size, sums_.dtype);
  }

  const Sums& sums_;
  SumTile tile_;
  int64_t texels_;  ///< At each place.
  int64_t spacing_;
  int64_t side_;    ///< Of the square of tiles that are computed together.
  int64_t across_;  ///< The squares along a line.
  int64_t down_;    ///< Those along the channels.
};

/// Adds up the chunks' sums, whose rows are aligned.
BufferPtr addChunks(const Sums& sums, const BufferPtr& partial, int64_t chunks,
                    const ir::EpiloguePlan& epilogue, Inputs inputs) {
  static constexpr std::array<SumTile, 1> kOneTexel{{{1, 1}}};
  const Sums totals{sums.dtype,    1,          sums.lines * sums.width,
                    sums.channels, chunks,     sums.groups,
                    kOneTexel,     sums.groups};
  return sumInTiles(totals, epilogue, inputs, [&](Shader& shader, const SumTile& /*tile*/) {
    defineReader(shader, "A", *partial);
    const std::string term =
        fmt::format("A((first * {} + x) * {} + column)", shader.integer(totals.width),
                    shader.integer(texelsFor(sums.channels)));
    if (sums.dtype != DType::float32) {
      return shader.line("do s0_0 += {}; while (++first < end);", term);
    }
    shader.line(
        "ivec4 total = ivec4(0), lost = ivec4(0);\n"
        "do addCarefully(total, lost, bits({})); while (++first < end);\n"
        "s0_0 = floats(total);",
        term);
  });
}

}  // namespace

BufferPtr sumInTiles(const Sums& sums, const ir::EpiloguePlan& epilogue, Inputs given,
                     const StepWriter& writeSteps) {
  if (epilogue.program && !takesProgram(sums, epilogue, given)) {
    const BufferPtr plain = sumInTiles(sums, {ir::Epilogue(epilogue)}, given, writeSteps);
    return launchProgram(*epilogue.program, programInputs(plain, given))[0];
  }
  Arrays inputs(given.begin(), given.end());
  if (epilogue.hasResidual) {
    inputs[ir::kResidual].buffer = alignRows(given[ir::kResidual].buffer, sums.channels);
  }
  const auto costOf = [&](const SumTile& tile) { return TiledSums(sums, tile).cost(); };
  const TiledSums tiled(sums, std::ranges::min(sums.tiles, {}, costOf));

  const int64_t spare = std::min(busyInvocations() / tiled.tiles(), sums.steps / kMinChunkSteps);
  const int64_t chunks = std::max({ceilDiv(sums.steps, kMaxChunkSteps), spare, int64_t{1}});
  const int64_t passes = ceilDiv(chunks, ceilDiv(kMaxPartialTexels, tiled.resultTexels()));
  TiledSums::Pass pass{0, ceilDiv(sums.steps, chunks), ceilDiv(chunks, passes), nullptr};
  for (int64_t i = 1; i <= passes; ++i, pass.start += pass.chunks * pass.length) {
    const bool isFinal = i == passes && pass.chunks == 1;
    pass.earlier = tiled.launch(pass, isFinal ? epilogue : ir::EpiloguePlan(), inputs, writeSteps);
  }
  if (pass.chunks > 1) return addChunks(sums, pass.earlier, pass.chunks, epilogue, given);
  if (sums.channels % 4 == 0) return pass.earlier;
  const int64_t rows = sums.lines * sums.width;
  return rearranged(ir::Slice{{0, 0}, {rows, sums.channels}},
                    {{rows, roundUp(sums.channels, 4)}, pass.earlier});
}

void defineReader(Shader& shader, std::string_view name, const Buffer& buffer) {
  shader.line("#define {}(texel) toT(fetch({}, texel))", name, shader.sampler(buffer));
}

BufferPtr alignRows(const BufferPtr& buffer, int64_t length) {
  if (length % 4 == 0 || buffer->size() == 0) return buffer;
  return rearranged(ir::Pad{{0, 0, 0, 4 - length % 4}},
                    {{buffer->size() / length, length}, buffer});
}

}  // namespace weft::webgl
