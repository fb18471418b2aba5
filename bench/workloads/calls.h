// A workload of calls.json, as the C++ runners read it.
#pragma once

#include "harness/measure.h"

namespace bench {

struct CallWorkload {
  std::string program;
  std::string op;
  std::vector<Shape> shapes;
  Timing timing;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CallWorkload, program, op, shapes, timing)

inline std::vector<uint8_t> noisyFrame(const Shape& shape) {
  std::vector<uint8_t> frame;
  for (const float value : noise(shape, 1))
    frame.push_back(static_cast<uint8_t>(value * 255 + 128));
  return frame;
}

}  // namespace bench
