// The weft command. docs/command.md is its manual.
#include <fmt/format.h>
#include <weft/image.h>
#include <weft/weft.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <filesystem>
#include <iostream>

#include "expression.h"
#include "functions.h"
#include "picture.h"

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
  DecodeImageOptions images;
  EncodeJpegOptions jpeg;
};

std::string extensionOf(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

/// A file's contents decide how it is read. Its name only picks the error if they are no format.
Tensor decodeInput(std::string_view bytes, const std::string& path,
                   const DecodeImageOptions& images) {
  const std::string extension = extensionOf(path);
  if (bytes.empty()) throw Error(path, "the file is empty");
  if (isImage(bytes)) return decodeImage(bytes, images, path);
  if (bytes.starts_with("\x93NUMPY") || extension == ".npy") return decodeNpy(bytes, path);
  try {
    return decodeJson(bytes, path);
  } catch (const Error&) {
    if (extension == ".json" || bytes.starts_with('[')) throw;
  }
  const std::string_view format = fileFormatOf(bytes);
  throw Error(path, fmt::format("it is not a .npy, JSON, JPEG, PNG, GIF, WebP or BMP file{}{}",
                                format.empty() ? "" : ", but ", format));
}

struct InputFiles {
  Inputs inputs;
  std::vector<Tensor> pngs;  ///< Those of the inputs that may have 16 bits.
};

InputFiles readInputs(std::span<const std::string> bindings, const DecodeImageOptions& images) {
  Inputs inputs;
  std::vector<Tensor> pngs;
  for (const std::string& binding : bindings) {
    const size_t equals = binding.find('=');
    const std::string name = binding.substr(0, equals);
    if (equals == std::string::npos || equals + 1 == binding.size() || !isName(name)) {
      throw Error(binding, "expected NAME=FILE, where the name has letters, digits and '_'");
    }
    if (inputs.contains(name)) throw Error(binding, fmt::format("'{}' is given twice", name));
    const std::string given = binding.substr(equals + 1);
    const std::string path = given == "-" ? "/dev/stdin" : given;
    const std::string bytes = readFile(path);
    inputs[name] = decodeInput(bytes, path, images);
    if (fileFormatOf(bytes) == "PNG") pngs.push_back(inputs[name]);
  }
  return {inputs, pngs};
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
  const std::string format = options.output ? extensionOf(*options.output) : "";
  const bool isJpeg = format == ".jpg" || format == ".jpeg";
  if (options.output && format != ".npy" && format != ".png" && !isJpeg) {
    throw Error(*options.output, "the output's name must end in .npy, .png, .jpg or .jpeg");
  }
  setBackend(options.backend);
  const std::string& expression = options.expression;
  const auto [inputs, pngs] = readInputs(options.bindings, options.images);
  const Tensor result =
      options.grad ? gradientFor(*options.grad, expression, inputs) : evaluate(expression, inputs);

  if (!options.output) {
    std::cout << result << '\n';
  } else if (format == ".npy") {
    writeNpy(*options.output, result);
  } else if (isJpeg) {
    saveAsJpeg(*options.output, result, pngs, options.jpeg);
  } else {
    saveAsPng(*options.output, result, pngs);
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
                   "A .npy, JSON, JPEG, PNG, GIF, WebP or BMP file, or - for standard input")
      ->type_name("");
  eval->add_option("-o,--output", options.output,
                   "Write a .npy, .png or .jpg file, and print nothing")
      ->type_name("FILE");
  eval->add_option("--grad", options.grad, "Give the gradient of the result's sum for this input")
      ->type_name("NAME");
  eval->add_option("--backend", options.backend, "Where to compute; see weft info")
      ->type_name("NAME");
  eval->add_option("--channels", options.images.channels,
                   "Read images as grey (1), RGB (3) or RGBA (4)")
      ->check(CLI::IsMember({1, 3, 4}).description(""))
      ->type_name("N");
  eval->add_flag("--ignore-exif", options.images.ignoreExif,
                 "Read images as they are stored, without turning them upright");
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
    const bool isWhole = word == "--ignore-exif" || word.find('=') != std::string::npos;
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
