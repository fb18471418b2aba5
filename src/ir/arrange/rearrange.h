// Ops that move the pixels of images. All are composed of views.
#pragma once

#include "ir/op.h"

namespace weft::ir {

struct MirrorPad {
  static constexpr Schema kSchema{"MirrorPad", "mirrorPad", "x*"};
  Ints paddings;
  std::string mode;
  WEFT_FIELDS(required(mode), required(paddings))
};

struct SpaceToBatchND {
  static constexpr Schema kSchema{"SpaceToBatchND", "spaceToBatchND", "x*"};
  Ints blockShape;
  Ints paddings;
  WEFT_FIELDS(required(blockShape), required(paddings))
};

struct BatchToSpaceND {
  static constexpr Schema kSchema{"BatchToSpaceND", "batchToSpaceND", "x*"};
  Ints blockShape;
  Ints crops;
  WEFT_FIELDS(required(blockShape), required(crops))
};

struct DepthToSpace {
  static constexpr Schema kSchema{"DepthToSpace", "depthToSpace", "x*"};
  int64_t blockSize = 0;
  std::string dataFormat = "NHWC";
  WEFT_FIELDS(required(blockSize), dataFormat)
};

}  // namespace weft::ir
