// What stands for an optional input that is left out.
#pragma once

#include <weft/kernel.h>

#include "ir/op.h"

namespace weft::ir {

/// float32, of shape [0].
const TensorType& absentType();

/// The same as a kernel's input.
const Array& absentArray();

}  // namespace weft::ir
