#include "fuzz/kernel_call.h"
#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  CallReader reader(bytes);
  const std::string kernel = reader.text();
  const Tensors inputs = reader.inputs();
  Attrs attrs;
  for (const Attr& attr : reader.attrs()) attrs.add(attr);
  eval(runKernel(kernel, inputs, attrs));
}
