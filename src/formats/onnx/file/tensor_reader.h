// The tensors in a file, dense and sparse.
#pragma once

#include <weft/buffer.h>
#include <weft/tensor.h>

#include "formats/onnx/file/element_type.h"
#include "formats/onnx/file/external_data.h"
#include "runtime/model/imported_model.h"

namespace weft::onnx {

struct StoredTensor {
  Tensor tensor;
  const ElementType* type = nullptr;
};

/// It copies the elements once, from the file into the tensor.
class TensorReader {
 public:
  TensorReader(const runtime::ModelFile& file, Allowance& allowance)
      : file_(file), allowance_(allowance), external_(file.path, allowance) {}

  static std::string_view nameOf(std::string_view message, bool isSparse);

  StoredTensor read(std::string_view message, bool isSparse = false);

 private:
  struct Header;

  StoredTensor readDense(std::string_view message);
  StoredTensor readSparse(std::string_view message);
  HostBuffer allocate(const Header& header);
  HostBuffer readExternal(const Header& header);
  HostBuffer readListed(const Header& header, std::string_view message);

  const runtime::ModelFile& file_;
  Allowance& allowance_;
  ExternalData external_;
};

}  // namespace weft::onnx
