// The weft command. docs/command.md is its manual.
#include <fmt/core.h>
#include <weft/image.h>
#include <weft/weft.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>

#include "expression.h"

namespace weft::cli {
namespace {

struct EvalOptions {
  std::vector<std::string> words;  ///< The expression, and then NAME=FILE for each input.
  std::optional<std::string> grad;
  std::optional<std::string> output;
  std::string backend = "cpu";
  DecodeImageOptions images;
  EncodeJpegOptions jpeg;
};

std::string extensionOf(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

/// A file's contents decide how it is read. Its name only picks the error if they are no format.
Tensor readInput(const std::string& path, const DecodeImageOptions& images) {
  const std::string bytes = readFile(path);
  const std::string extension = extensionOf(path);
  if (bytes.empty()) throw Error(path, "the file is empty");
  if (isImage(bytes)) return decodeImage(bytes, images, path);
  if (bytes.starts_with("\x93NUMPY") || extension == ".npy") return decodeNpy(bytes, path);
  if (extension == ".json" || bytes.find('\0') == std::string::npos) return decodeJson(bytes, path);
  throw Error(path, "it is not a .npy, JSON, JPEG, PNG, GIF, WebP or BMP file");
}

Inputs readInputs(std::span<const std::string> bindings, const DecodeImageOptions& images) {
  Inputs inputs;
  for (const std::string& binding : bindings) {
    const size_t equals = binding.find('=');
    const std::string name = binding.substr(0, equals);
    if (equals == std::string::npos || equals + 1 == binding.size() || !isName(name)) {
      throw Error(binding, "expected NAME=FILE, where the name has letters, digits and '_'");
    }
    if (inputs.contains(name)) throw Error(binding, fmt::format("'{}' is given twice", name));
    inputs[name] = readInput(binding.substr(equals + 1), images);
  }
  return inputs;
}

Tensor gradientFor(const std::string& name, const std::string& expression, Inputs inputs) {
  if (!inputs.contains(name)) throw Error("--grad", fmt::format("'{}' is not an input", name));
  // An image is int32, but its gradient is as useful as any.
  const Tensor& given = inputs[name];
  const Tensor x = given.dtype() < DType::float32 ? cast(given, DType::float32) : given;
  return grad([&](const Tensor& watched) {
    inputs[name] = watched;
    return evaluate(expression, inputs);
  })(x);
}

void runEval(const EvalOptions& options) {
  if (options.words.empty()) throw Error("eval", "the expression is missing");
  for (const std::string& word : options.words) {
    if (word.starts_with("--") && isName(word.substr(2)))
      throw Error(word, "there is no such option");
  }
  const std::string format = options.output ? extensionOf(*options.output) : "";
  const bool isJpeg = format == ".jpg" || format == ".jpeg";
  if (options.output && format != ".npy" && format != ".png" && !isJpeg) {
    throw Error(*options.output, "the output's name must end in .npy, .png, .jpg or .jpeg");
  }
  setBackend(options.backend);
  const std::string& expression = options.words[0];
  const Inputs inputs = readInputs(std::span(options.words).subspan(1), options.images);
  const Tensor result =
      options.grad ? gradientFor(*options.grad, expression, inputs) : evaluate(expression, inputs);

  if (isJpeg) {
    writeJpeg(*options.output, result, options.jpeg);
  } else if (options.output) {
    writeFile(*options.output, format == ".png" ? encodePng(result) : encodeNpy(result));
  } else if (!(std::cout << result << '\n' << std::flush)) {
    throw Error("standard output", "it can't be written");
  }
}

void runInfo() {
  fmt::print("weft {}\nthreads: {}\nbackends:\n", version(), numThreads());
  for (const BackendInfo& backend : backends()) {
    fmt::print("  {}: {}{}\n", backend.name,
               backend.available ? "" : "unavailable: ", backend.description);
  }
}

int run(int argc, char** argv) {
  CLI::App app("Tensor math from the command line.", "weft");
  app.set_version_flag("--version", std::string(version()));
  app.require_subcommand(1);

  EvalOptions options;
  CLI::App* eval =
      app.add_subcommand("eval", "Compute an expression: weft eval 'EXPRESSION' NAME=FILE...");
  eval->footer(
      "Inputs are .npy, JSON arrays, JPEG, PNG, GIF, WebP and BMP. For example:\n"
      "  weft eval 'mean(squaredDifference(a, b))' a=one.png b=two.jpg");
  // The words are extras rather than positionals, so that an expression may start with '-' or '['.
  eval->allow_extras();
  eval->add_option("--grad", options.grad, "Give the gradient of the result's sum for this input")
      ->type_name("NAME");
  eval->add_option("--backend", options.backend, "Where to compute; see weft info")
      ->type_name("NAME");
  eval->add_option("-o,--output", options.output,
                   "Write a .npy, .png or .jpg file, and print nothing")
      ->type_name("FILE");
  eval->add_option("--channels", options.images.channels,
                   "Read images as grey (1), RGB (3) or RGBA (4)")
      ->type_name("N");
  eval->add_option("--quality", options.jpeg.quality, "Write a JPEG at this quality, from 0 to 100")
      ->type_name("N")
      ->capture_default_str();
  eval->callback([&] {
    options.words = eval->remaining();
    runEval(options);
  });
  app.add_subcommand("info", "Show the backends, the SIMD target and the threads")
      ->callback(runInfo);

  // An expression such as "-ones([2])" must not be taken for -o. A space before it changes nothing.
  std::vector<std::string> words(argv + 1, argv + argc);
  std::erase(words, "--");
  for (size_t i = 1; i < words.size(); ++i) {
    const std::string& word = words[i];
    const bool isValue = words[i - 1] == "-o" || words[i - 1] == "--output";
    if (!isValue && word.size() > 2 && word[0] == '-' && word[1] != '-') words[i].insert(0, " ");
  }
  std::reverse(words.begin(), words.end());  // As CLI11 wants them.
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  return 0;
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  try {
    return weft::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "weft: " << error.what() << '\n';
    return 1;
  }
}
