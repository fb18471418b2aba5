// Trains a model of one input and one output further, to give the arrays y for the arrays x:
// fine_tune MODEL DATA.npz WEIGHTS.json
#include <weft/model.h>
#include <weft/npz.h>
#include <weft/weft.h>
#include <weft/weights.h>

#include <cstdio>

int main(int argc, char** argv) try {
  constexpr int kSteps = 200;
  if (argc != 4) {
    std::fputs("usage: fine_tune MODEL DATA.npz WEIGHTS.json\n", stderr);
    return 2;
  }
  const weft::NamedTensors data = weft::readNpz(argv[2]);
  const auto report = [&](const char* when, const weft::Model& model) {
    const weft::Tensor loss = weft::losses::meanSquaredError(data["y"], model.predict(data["x"]));
    std::printf("loss %s: %g\n", when, loss.item<double>());
  };

  const weft::Model model = weft::loadModel(argv[1]);
  report("before", model);
  weft::train::Optimizer adam = weft::train::adam(0.001);
  const auto step = weft::compile([&](const weft::Tensor& x, const weft::Tensor& y) {
    return adam.minimize([&] { return weft::losses::meanSquaredError(y, model.predict(x)); },
                         model.variables());
  });
  for (int i = 0; i < kSteps; ++i) step(data["x"], data["y"]);
  report("after", model);
  weft::saveVariables(argv[3], model.variables());

  // The model's file is as it was. This is how another program takes up the new weights.
  const weft::Model tuned = weft::loadModel(argv[1]);
  weft::loadVariables(argv[3], tuned.variables());
  report("with the saved weights", tuned);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "fine_tune: %s\n", error.what());
  return 1;
}
