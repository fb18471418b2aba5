// Times Weft: weft_bench [BACKEND]. With `--memory` it gives instead how many megabytes a first
// run adds to the process's peak resident size, with its output but not the code paged in.
#include <fstream>

#include "workloads/programs.h"

namespace {

double residentMegabytes(std::string_view field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) continue;
  double kilobytes = 0;
  if (!(status >> kilobytes)) throw std::runtime_error("/proc/self/status has no memory figures");
  return kilobytes * 1024 / 1e6;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string argument = argc > 1 ? argv[1] : "cpu";
  return bench::serve([&](const bench::Workload& workload) {
    if (argument != "--memory") weft::setBackend(argument);
    const weft::Tensors inputs = bench::inputsOf(workload);
    const bench::Program program = bench::programOf(workload);
    if (argument != "--memory") return bench::medianMs([&] { program(inputs); });
    std::ofstream("/proc/self/clear_refs") << "5";  // Forgets the peak of making the inputs.
    const double before = residentMegabytes("RssAnon:");
    program(inputs);
    return residentMegabytes("VmHWM:") - residentMegabytes("RssFile:") - before;
  });
}
