// The weft command. docs/command.md is its manual.
#include <fmt/format.h>
#include <weft/model_report.h>
#include <weft/weft.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <sstream>

#include "functions.h"
#include "inputs.h"
#include "models/commands.h"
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
  OutputOptions saving;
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
  if (options.output) checkOutputName(*options.output);
  setBackend(options.backend);
  const std::string& expression = options.expression;
  const auto [inputs, deepImages] = readInputs(options.bindings, options.reading);
  const Value result = options.grad ? Value{gradientFor(*options.grad, expression, inputs)}
                                    : evaluate(expression, inputs);

  if (!options.output) {
    printResult(result);
  } else if (const std::string& path = *options.output; namesAnArchive(path)) {
    saveArchive(path, namedResults(result), options.saving);
  } else {
    saveArray(path, result.toTensor(path), deepImages, options.saving);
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

void addBackend(CLI::App& command, std::string& backend) {
  command.add_option("--backend", backend, "Where to compute; see weft info")->type_name("NAME");
}

void addReading(CLI::App& command, int& channels, bool& ignoreExif,
                std::optional<int64_t>& maxBytes) {
  command.add_option("--channels", channels, "Read images as grey (1), RGB (3) or RGBA (4)")
      ->check(CLI::IsMember({1, 3, 4}).description(""))
      ->type_name("N");
  command.add_flag("--ignore-exif", ignoreExif,
                   "Read images as they are stored, without turning them upright");
  command
      .add_option("--max-bytes", maxBytes, "Set maxBytes, the most that a .npz file may inflate to")
      ->type_name("N");
}

void addOutput(CLI::App& command, std::optional<std::string>& path, OutputOptions& options) {
  command
      .add_option("-o,--output", path,
                  "Write a .npy, .npz, .safetensors, .png or .jpg file, and print nothing")
      ->type_name("FILE");
  command.add_flag("--compress", options.npz.compress, "Deflate the .npz file that is written");
  command
      .add_option("--quality", options.jpeg.quality, "Write a JPEG at this quality, from 0 to 100")
      ->check(CLI::Range(0, 100).description(""))
      ->type_name("N")
      ->capture_default_str();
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
  addOutput(*eval, options.output, options.saving);
  eval->add_option("--grad", options.grad, "Give the gradient of the result's sum for this input")
      ->type_name("NAME");
  addBackend(*eval, options.backend);
  addReading(*eval, options.reading.images.channels, options.reading.images.ignoreExif,
             options.reading.maxBytes);
  eval->add_flag("--narrow", options.reading.narrows,
                 "Read .npy, .npz and JSON as int32, float32 or complex64");
  eval->callback([&] {
    if (options.expression.starts_with(' ')) options.expression.erase(0, 1);
    runEval(options);
  });
}

/// Adds the model and its inputs to a command.
CLI::App& withModel(CLI::App* command, ModelOptions& options) {
  FeedOptions& feed = options.feed;
  ImageInputOptions& images = feed.images;
  command
      ->add_option("MODEL", options.model,
                   "An ONNX file, or a tfjs graph model's JSON file or folder")
      ->required()
      ->type_name("");
  command
      ->add_option("FILE", feed.files,
                   "A .npy, .npz, safetensors, JSON or image file, alone or as NAME=FILE")
      ->type_name("");
  addBackend(*command, options.backend);
  command->add_flag("--round", feed.rounds, "Round floats to the dtype that the model takes");
  command->add_option("--size", images.size, "Resize images")->type_name("WIDTHxHEIGHT");
  command
      ->add_option("--layout", images.layout,
                   "Give images with channels last (nhwc) or first (nchw)")
      ->check(CLI::IsMember({"nhwc", "nchw"}).description(""))
      ->type_name("NAME");
  command->add_option("--scale", images.scale, "Multiply images' levels, 0 to 255, as by 1/255")
      ->type_name("FACTOR");
  command->add_option("--mean", images.mean, "Then subtract this, or one number for each channel")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("R,G,B");
  command
      ->add_option("--std", images.deviation, "Then divide by this, or one number for each channel")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("R,G,B");
  addReading(*command, images.channels, images.ignoreExif, feed.maxBytes);
  return *command;
}

void addModelCommands(CLI::App& app, ModelOptions& options) {
  CLI::App& run =
      withModel(app.add_subcommand("run", "Run a model on tensors or images from files"), options);
  addOutput(run, options.output, options.saving);
  run.add_option("--only", options.only,
                 "Give this tensor in place of the outputs; it may be repeated")
      ->allow_extra_args(false)
      ->type_name("NAME");
  run.add_option("--output-scale", options.outputScale,
                 "Multiply the results, as by 255 for a picture")
      ->type_name("FACTOR");
  run.callback([&] { runModel(options); });

  CLI::App& show =
      withModel(app.add_subcommand("show", "List a model's inputs, outputs and ops"), options);
  show.add_option("--graph", options.graph, "Run it once, and draw its plan for Graphviz")
      ->type_name("FILE");
  show.callback([&] { showModel(options); });

  CLI::App& bench =
      withModel(app.add_subcommand("bench", "Time a model and each of its nodes"), options);
  bench.add_option("--runs", options.runs, "Time so many steady runs, and not a second of them")
      ->check(CLI::Range(1, 1000000).description(""))
      ->type_name("N");
  bench.add_option("--trace", options.trace, "Write the steps of one run for Perfetto")
      ->type_name("FILE");
  bench.callback([&] { benchModel(options); });

  for (CLI::App* command : {&show, &bench}) {
    command->add_option("--shape", options.feed.shapes, "The shape of an input that has no file")
        ->allow_extra_args(false)
        ->type_name("NAME=1,2,3");
  }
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
  CLI::App app("Models and tensor math from the command line.", "weft");
  app.set_version_flag("--version", fmt::format("weft {}", version()));
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* failed, const CLI::Error& error) {
    return "weft: " + CLI::FailureMessage::simple(failed, error);
  });
  EvalOptions options;
  addEval(app, options);
  ModelOptions modelOptions;
  addModelCommands(app, modelOptions);
  app.add_subcommand("ops", "List the ops that Weft runs in each format of models")
      ->callback(listOps);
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
    // It may quote names from a file, which must not drive the terminal.
    std::istringstream lines("weft: " + std::string(error.what()));
    for (std::string line; std::getline(lines, line);)
      std::cerr << weft::detail::escaped(line) << '\n';
  }
  return weft::cli::kFailure;
}
