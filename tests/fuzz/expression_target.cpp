#include "expression.h"
#include "fuzz/target.h"

void weft::fuzz::consume(std::string_view bytes) {
  const cli::Inputs inputs{{"x", reshape(range(-3, 3), {2, 3})},
                           {"i", tensor({1, 0}, DType::int32)},
                           {"b", tensor({true, false, true})},
                           {"s", tensor({"a", "bc"})}};
  require(!cli::evaluate(bytes, inputs).toString().empty(), "a result can be printed");
  grad([&](const Tensor& x) {
    cli::Inputs watched = inputs;
    watched["x"] = x;
    return cli::evaluate(bytes, watched);
  })(inputs.at("x"));
}
