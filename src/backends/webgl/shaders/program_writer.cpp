#include "backends/webgl/shaders/program_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "backends/webgl/device.h"
#include "backends/webgl/shaders/snippet.h"
#include "base/fail.h"
#include "ir/elementwise/op_table.h"

namespace weft::webgl {
namespace {

/// Whose index is wanted: the texel's first element's, as an `int`, where every divisor is a
/// multiple of 4; or as an `ivec4` those of a texel's four elements, or of any four.
enum class Indices : uint8_t { first, texel, scattered };

/// GLSL that divides them, in the cheapest way that is exact.
std::string quotient(Shader& shader, Indices indices, int64_t divisor, int64_t size) {
  constexpr int64_t kSmallSize = int64_t{1} << 23;
  if (divisor == 1) return indices == Indices::first ? "at.x" : "at";
  if (divisor == size) return "0";
  if (indices == Indices::first && size <= kSmallSize) {
    const auto reciprocal = static_cast<float>(1 / static_cast<double>(divisor));
    return fmt::format("quotientOfSmall(at.x, {})",
                       shader.integer(std::bit_cast<int32_t>(reciprocal)));
  }
  const char* start = indices == Indices::first       ? "quotient(at.x"
                      : indices == Indices::scattered ? "quotient(at"
                      : divisor < 4                   ? "quotientOfTexelByFew(at"
                                                      : "quotientOfTexel(at";
  return fmt::format("{}, {})", start, shader.divisor(divisor));
}

/// The input's index for the result's. The steps are multiplied out into a sum, so that no division
/// waits for another.
std::string sourceIndex(Shader& shader, Indices indices, const Broadcast& steps, int64_t size) {
  std::string index = quotient(shader, indices, 1, size);
  int64_t repeats = 1;
  for (size_t i = steps.size(); i-- > 0; repeats *= steps[i].times) {
    const auto [run, times] = steps[i];
    const std::string periods = quotient(shader, indices, run * times, size);
    const std::string runs = quotient(shader, indices, run, size);
    index += fmt::format(" + ({} - {}) * {}", periods, runs, shader.integer(run / repeats));
  }
  return index;
}

/// The fewest fetches that the way in which the input lines up with the texel allows.
void writeInput(Shader& shader, int value, const Buffer& input, const Broadcast& steps,
                int64_t size, Lanes lanes) {
  if (const HostBuffer* scalar = input.host()) {
    const bool isBool = input.dtype() == DType::boolean;
    const int32_t bits =
        isBool ? int32_t{*scalar->data<bool>()} : *static_cast<const int32_t*>(scalar->bytes());
    return shader.line("ivec4 v{} = ivec4({});", value, shader.integer(bits));
  }
  const std::string sampler = shader.sampler(input);
  if (input.size() == 1) return shader.line("ivec4 v{} = fetch({}, 0).xxxx;", value, sampler);
  if (steps.empty() && lanes == Lanes::here) {
    return shader.line("ivec4 v{} = fetchAt({}, here);", value,
                       sampler.substr(0, sampler.find(',')));
  }

  const std::string index = fmt::format("i{}", value);
  const bool isTexel = lanes != Lanes::scattered;
  const bool isAligned = isTexel && (steps.empty() || steps.back().run % 4 == 0);
  const bool isOneValue =
      isTexel && !isAligned && steps.back().run == 1 && steps.back().times % 4 == 0;
  if (isAligned || isOneValue) {
    shader.line("int {} = {};", index, sourceIndex(shader, Indices::first, steps, size));
    return isAligned ? shader.line("ivec4 v{} = fetch({}, {} >> 2);", value, sampler, index)
                     : shader.line("ivec4 v{} = ivec4(pick({}, {}));", value, sampler, index);
  }
  shader.line("ivec4 {} = {};", index,
              sourceIndex(shader, isTexel ? Indices::texel : Indices::scattered, steps, size));
  if (input.size() < 4)
    return shader.line("ivec4 v{} = lane(fetch({}, 0), {});", value, sampler, index);
  const bool isClose = isTexel && steps.size() == 1 && steps[0].run < 4;
  shader.line("ivec4 v{} = {}({}, {});", value, isClose ? "pickClose" : "pick", sampler, index);
}

}  // namespace

std::string callOf(std::string_view function, std::span<const std::string> operands,
                   std::span<const DType> dtypes, DType result) {
  std::vector<std::string> typed;
  for (size_t i = 0; i < operands.size(); ++i) {
    typed.push_back(dtypes[i] == DType::float32 ? "floats(" + operands[i] + ")" : operands[i]);
  }
  const std::string call =
      fmt::format("{}_{}({})", function, dtypes[operands.size() - 1] == DType::float32 ? 'f' : 'i',
                  fmt::join(typed, ", "));
  // `keep` stops the compiler from merging one op with the next, which would change the rounding.
  return result == DType::float32 ? "bits(keep(" + call + "))" : call;
}

void writeProgram(Shader& shader, const Program& program, const Buffers& inputs, Lanes lanes) {
  if (program.size > kMaxSize) {
    fail("webgl", "an op on {} elements is too large for the device, which takes {}", program.size,
         kMaxSize);
  }
  if (program.user) shader.setPreface(userFunctions(*program.user), program.user->name);
  // Lanes past the end repeat the last element, so that no fetch is out of bounds.
  if (lanes != Lanes::scattered) shader.line("ivec4 at = 4 * texel + ivec4(0, 1, 2, 3);");
  shader.line("at = min(at, {});", shader.integer(program.size - 1));

  for (int value = 0; value < std::ssize(program.code); ++value) {
    const auto& [op, dtype, args] = program.code[value];
    if (op == Op::input && !inputs[args[0]]) {
      shader.line("ivec4 v{} = given;", value);
      continue;
    }
    if (op == Op::input) {
      writeInput(shader, value, *inputs[args[0]], program.inputs[args[0]], program.size, lanes);
      continue;
    }
    std::vector<std::string> operands;
    std::vector<DType> dtypes;
    for (const int arg : std::span(args).first(opInfo(op).operands.size())) {
      operands.push_back(fmt::format("v{}", arg));
      dtypes.push_back(program.code[arg].dtype);
    }
    shader.line("ivec4 v{} = {};", value,
                callOf(op == Op::cast ? nameOf(dtype) : opInfo(op).name, operands, dtypes, dtype));
  }
}

Buffers launchProgram(const Program& program, const Buffers& inputs) {
  Shader shader;
  shader.line("void compute(int texel, ivec2 here) {{");
  writeProgram(shader, program, inputs, Lanes::here);
  std::vector<DType> dtypes;
  for (const int value : program.outputs) {
    shader.line("result{} = v{};", dtypes.size(), value);
    dtypes.push_back(program.code[value].dtype);
  }
  shader.line("}}");
  return Device::instance().launch(shader, program.size, dtypes);
}

}  // namespace weft::webgl
