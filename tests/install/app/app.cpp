// Uses each kind of thing that crosses the library's boundary: exceptions, vtables and callbacks.
#include <weft/image.h>
#include <weft/model.h>
#include <weft/weft.h>

#include <iostream>

namespace {

class Plain : public weft::Backend {
  std::string describe() const override { return "plain"; }
};

template <class Call>
void printError(const Call& call) {
  try {
    call();
  } catch (const weft::Error& error) {
    const std::string_view message = error.what();
    std::cout << "caught " << message.substr(0, message.find(':')) << '\n';
  }
}

}  // namespace

int main() {
  const weft::Tensor x = weft::tensor({{1, 2}, {3, 4}});
  std::cout
      << weft::grad([](const weft::Tensor& v) { return v.square().sum(); })(x).sum().item<int>()
      << '\n';
  std::cout << weft::decodeImage(weft::encodePng(x)).sum().item<int>() << '\n';
  std::cout << weft::isNaN(weft::sqrt(-x)).all().item<bool>() << '\n';

  printError([&] { return x + weft::ones({3}); });
  printError([] { return weft::decodeImage("no image"); });

  weft::registerBackend("plain", [] { return std::make_unique<Plain>(); });
  weft::registerKernel("Probe", "plain", [](const weft::Arrays& inputs, const weft::Attrs&) {
    std::cout << (dynamic_cast<const weft::HostBuffer*>(inputs[0].buffer.get()) != nullptr) << '\n';
    return inputs;
  });
  weft::setBackend("plain");
  std::cout << weft::runKernel("Probe", {x})[0].max().item<int>() << '\n';

  printError([] { return weft::loadModel(std::as_bytes(std::span("no model"))); });
}
