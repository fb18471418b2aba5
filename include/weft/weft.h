// Everything a program needs to compute with Weft. Files are in <weft/io.h> and <weft/image.h>.
#pragma once

#include <weft/arrange.h>
#include <weft/backend.h>
#include <weft/create.h>
#include <weft/custom_op.h>
#include <weft/elementwise.h>
#include <weft/error.h>
#include <weft/gradients.h>
#include <weft/kernel.h>
#include <weft/reduce.h>
#include <weft/runtime.h>
#include <weft/tensor.h>
