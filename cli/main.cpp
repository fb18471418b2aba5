// The weft command. docs/command.md is its manual.
#include <fmt/format.h>
#include <weft/npz.h>
#include <weft/weft.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>

#include "functions.h"
#include "inputs.h"
#include "picture.h"
#include "precision.h"

namespace weft::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

struct EvalOptions {
  std::string expression;
  std::vector<std::string> bindings;  ///< NAME=FILE for each input.
  std::optional<std::string> grad;
  std::optional<std::string> output;
  std::string backend = "cpu";
  InputOptions reading;
  WriteNpzOptions npz;
  EncodeJpegOptions jpeg;
};

Tensor gradientFor(const std::string& name, const std::string& expression, Inputs inputs) {
  if (!inputs.contains(name)) throw Error("--grad", fmt::format("'{}' is not an input", name));
  // An image is int32, but its gradient is as useful as any.
  const Tensor given = inputs[name].toTensor("--grad");
  const bool isReal = given.dtype() != DType::complex64 && given.dtype() != DType::string;
  const DType dtype = needsFloat64(given) ? DType::float64 : DType::float32;
  return grad([&](const Tensor& watched) {
    inputs[name] = {watched};
    return evaluate(expression, inputs).toTensor("expression");
  })(isReal ? cast(given, dtype) : given);
}

void printResult(const Value& result) {
  if (const auto* fields = std::get_if<Value::Fields>(&result.content)) {
    for (const auto& [name, x] : fields->tensors) std::cout << name << ": " << x << '\n';
  } else {
    std::cout << result.toTensor("expression") << '\n';
  }
}

NamedTensors namedResults(const Value& result) {
  if (const auto* fields = std::get_if<Value::Fields>(&result.content)) return fields->tensors;
  return {{"result", result.toTensor("expression")}};
}

void runEval(const EvalOptions& options) {
  const std::string output = options.output.value_or("");
  const std::string format = extensionOf(output);
  const bool isJpeg = format == ".jpg" || format == ".jpeg";
  if (options.output && format != ".npy" && format != ".png" && !isJpeg &&
      !namesAnArchive(output)) {
    throw Error(output,
                "the output's name must end in .npy, .png, .jpg or .jpeg, or for named arrays in "
                ".npz or .safetensors");
  }
  setBackend(options.backend);
  const std::string& expression = options.expression;
  const auto [inputs, deepImages] = readInputs(options.bindings, options.reading);
  const Value result = options.grad ? Value{gradientFor(*options.grad, expression, inputs)}
                                    : evaluate(expression, inputs);

  if (!options.output) {
    printResult(result);
  } else if (format == ".npz") {
    writeNpz(output, namedResults(result), options.npz);
  } else if (format == ".safetensors") {
    writeSafetensors(output, namedResults(result));
  } else if (format == ".npy") {
    writeNpy(output, result.toTensor(output));
  } else if (isJpeg) {
    saveAsJpeg(output, result.toTensor(output), deepImages, options.jpeg);
  } else {
    saveAsPng(output, result.toTensor(output), deepImages);
  }
}

void runInfo() {
  std::cout << fmt::format("weft {}\nthreads: {}\nbackends:\n", version(), numThreads());
  for (const BackendInfo& backend : backends()) {
    std::cout << fmt::format("  {}: {}{}\n", backend.name,
                             backend.available ? "" : "unavailable: ", backend.description);
  }
}

std::string evalFooter() {
  constexpr size_t kColumns = 80;
  std::string text =
      "For example:\n"
      "  weft eval 'mean(squaredDifference(a, b))' a=one.png b=two.jpg\n\n"
      "Operators: ** * / % + - < > <= >= == != ! && ||\n\n"
      "Ops, which take the arguments that they do in TensorFlow.js:\n ";
  for (const std::string_view name : functionNames()) {
    if (text.size() - text.rfind('\n') + name.size() > kColumns) text += "\n ";
    text += fmt::format(" {}", name);
  }
  return text;
}

void addEval(CLI::App& app, EvalOptions& options) {
  CLI::App* eval = app.add_subcommand("eval", "Compute an expression on tensors from files");
  eval->footer(evalFooter());
  eval->add_option("EXPRESSION", options.expression, "What to compute, in quotes")
      ->required()
      ->type_name("");
  eval->add_option("NAME=FILE", options.bindings,
                   "A .npy, .npz, safetensors, JSON or image file, or - for standard input")
      ->type_name("");
  eval->add_option("-o,--output", options.output,
                   "Write a .npy, .npz, .safetensors, .png or .jpg file, and print nothing")
      ->type_name("FILE");
  eval->add_option("--grad", options.grad, "Give the gradient of the result's sum for this input")
      ->type_name("NAME");
  eval->add_option("--backend", options.backend, "Where to compute; see weft info")
      ->type_name("NAME");
  eval->add_option("--channels", options.reading.images.channels,
                   "Read images as grey (1), RGB (3) or RGBA (4)")
      ->check(CLI::IsMember({1, 3, 4}).description(""))
      ->type_name("N");
  eval->add_flag("--ignore-exif", options.reading.images.ignoreExif,
                 "Read images as they are stored, without turning them upright");
  eval->add_flag("--narrow", options.reading.narrows,
                 "Read .npy, .npz and JSON as int32, float32 or complex64");
  eval->add_option("--max-bytes", options.reading.maxBytes,
                   "Set maxBytes, the most that a .npz file may inflate to")
      ->type_name("N");
  eval->add_flag("--compress", options.npz.compress, "Deflate the .npz file that is written");
  eval->add_option("--quality", options.jpeg.quality, "Write a JPEG at this quality, from 0 to 100")
      ->check(CLI::Range(0, 100).description(""))
      ->type_name("N")
      ->capture_default_str();
  eval->callback([&] {
    if (options.expression.starts_with(' ')) options.expression.erase(0, 1);
    runEval(options);
  });
}

/// Puts a space before the expression, which `addEval` takes off again, so that one such as
/// "-ones([2])" isn't taken for the option -o.
void shieldExpression(std::vector<std::string>& words) {
  if (words.empty() || words[0] != "eval") return;
  for (size_t i = 1; i < words.size(); ++i) {
    std::string& word = words[i];
    if (word == "--" || word == "-h" || word == "--help") return;
    if (word != "-o" && !word.starts_with("--")) {
      word.insert(0, " ");
      return;
    }
    const bool isWhole = word == "--ignore-exif" || word == "--narrow" || word == "--compress" ||
                         word.find('=') != std::string::npos;
    if (!isWhole) ++i;  // The next word is this option's value.
  }
}

int run(std::vector<std::string> words) {
  CLI::App app("Tensor math from the command line.", "weft");
  app.set_version_flag("--version", fmt::format("weft {}", version()));
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    return "weft: " + CLI::FailureMessage::simple(failed, error);
  });
  EvalOptions options;
  addEval(app, options);
  app.add_subcommand("info", "Show the backends, the SIMD target and the threads")
      ->callback(runInfo);

  shieldExpression(words);
  std::ranges::reverse(words);  // As CLI11 wants them.
  try {
    app.parse(words);
    if (app.get_subcommands().empty()) {
      std::cerr << app.help();
      return kBadUsage;
    }
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) != 0) return kBadUsage;
  }
  if (!std::cout.flush()) throw Error("standard output", "it can't be written");
  return 0;
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  // Past `ulimit -f`, a write then fails like any other, and leaves no unfinished file behind.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return weft::cli::run({argv + 1, argv + argc});
  } catch (const std::bad_alloc&) {
    std::cerr << "weft: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "weft: " << error.what() << '\n';
  }
  return weft::cli::kFailure;
}
