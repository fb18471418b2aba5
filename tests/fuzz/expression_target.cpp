#include "expression.h"
#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  const Tensor matrix = reshape(range(-3, 3), {2, 3});
  const cli::Inputs inputs{{"x", {matrix}},
                           {"i", {tensor({1, 0}, DType::int32)}},
                           {"b", {tensor({true, false, true})}},
                           {"s", {tensor({"a", "bc"})}}};
  const auto valueAt = [&](const Tensor& x) {
    cli::Inputs watched = inputs;
    watched["x"] = {x};
    return cli::evaluate(bytes, watched).toTensor("expression");
  };
  require(!valueAt(matrix).toString().empty(), "a result can be printed");
  grad(valueAt)(matrix);
}
