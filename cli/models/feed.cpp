#include "models/feed.h"

#include <fmt/format.h>
#include <weft/weft.h>

#include <filesystem>

#include "inputs.h"
#include "precision.h"

namespace weft::cli {
namespace {

const ValueInfo* inputCalled(const Model& model, std::string_view name) {
  for (const auto field : {&ValueInfo::name, &ValueInfo::alias}) {
    const auto found = std::ranges::find(model.inputs(), name, field);
    if (found != model.inputs().end() && !name.empty()) return &*found;
  }
  return nullptr;
}

bool isFed(const Model& model, const NamedTensors& feed, const ValueInfo& input) {
  return std::ranges::any_of(
      feed, [&](const NamedTensor& each) { return inputCalled(model, each.name) == &input; });
}

/// A name and a path may both hold '='. The name is empty if the word is all path.
std::pair<std::string, std::string> nameAndPath(const Model& model, const std::string& word) {
  size_t cut = word.find('=');
  while (cut != std::string::npos && inputCalled(model, word.substr(0, cut)) == nullptr) {
    cut = word.find('=', cut + 1);
  }
  std::error_code isMissing;
  if (cut == std::string::npos && !std::filesystem::exists(word, isMissing)) cut = word.find('=');
  if (cut == std::string::npos) return {"", word};
  return {word.substr(0, cut), word.substr(cut + 1)};
}

Tensor fitted(const ValueInfo& input, Tensor x, bool rounds) {
  if (input.shape && input.shape->rank() == x.rank() + 1) {
    const int64_t batch = (*input.shape)[0];
    if (batch == 1 || batch == -1) x = expandDims(x, 0);
  }
  if (!input.dtype || !isFloat(*input.dtype) || !isFloat(x.dtype())) return x;
  const Tensor rounded = cast(x, *input.dtype);
  if (rounds || all(logicalOr(equal(rounded, x), isNaN(x))).item<bool>()) return rounded;
  throw Error(fmt::format("input '{}'", input.name),
              fmt::format("the model takes {0}, but was given {1} values that {0} doesn't hold "
                          "exactly; use --round",
                          nameOf(*input.dtype), nameOf(x.dtype())));
}

Tensor tensorFor(const ValueInfo& input, const std::string& path, const ModelInputFile& file,
                 const FeedOptions& options) {
  if (!file.image.empty()) {
    return fitted(input, imageFor(input, file.image, path, options.images), true);
  }
  // Decimals are rounded in any case.
  if (const auto* json = std::get_if<Value::Json>(&file.value.content)) {
    return fitted(input, input.dtype ? json->exact : json->alone, true);
  }
  return fitted(input, file.value.unwrapped().toTensor(path), options.rounds);
}

Shape shapeIn(const std::string& option, std::string_view lengths) {
  const Tensor list = decodeJson(fmt::format("[{}]", lengths), {.keepDType = true}, option);
  if (list.rank() != 1 || (list.size() > 0 && list.dtype() != DType::int64)) {
    throw Error(option, "expected whole numbers, as in --shape x=1,3,224,224");
  }
  return list.toVector<int64_t>();
}

/// Zero is the one integer that is sure to be a valid index.
Tensor madeUp(const ValueInfo& input, const Shape& shape) {
  const DType dtype = input.dtype.value_or(DType::float32);
  if (dtype == DType::string) return broadcastTo(scalar(""), shape);
  return isFloat(dtype) ? randomUniform(shape, 0, 1, "float32", 1).cast(dtype)
                        : zeros(shape, dtype);
}

}  // namespace

NamedTensors readFeed(const Model& model, const FeedOptions& options) {
  NamedTensors feed;
  const auto add = [&](const std::string& name, const std::string& path,
                       const ModelInputFile& file) {
    const ValueInfo* input = inputCalled(model, name);
    feed.push_back(
        {name, tensorFor(input != nullptr ? *input : ValueInfo{name}, path, file, options)});
  };

  std::vector<std::pair<std::string, ModelInputFile>> nameless;
  for (const std::string& word : options.files) {
    const auto [name, path] = nameAndPath(model, word);
    const ModelInputFile file = readModelInput(path, {.maxBytes = options.maxBytes});
    const auto* archive = std::get_if<Value::Fields>(&file.value.content);
    if (!name.empty()) {
      add(name, path, file);
    } else if (archive == nullptr) {
      nameless.emplace_back(path, file);
    } else {
      for (const auto& [own, x] : archive->tensors) add(own, path, {{x}});
    }
  }
  for (const auto& [path, file] : nameless) {
    const auto next = std::ranges::find_if(model.inputs(), [&](const ValueInfo& input) {
      return !input.isOptional && !isFed(model, feed, input);
    });
    if (next == model.inputs().end()) throw Error(path, "the model needs no more inputs");
    add(next->name, path, file);
  }
  return feed;
}

NamedTensors completeFeed(const Model& model, const FeedOptions& options) {
  NamedTensors feed = readFeed(model, options);
  for (const std::string& word : options.shapes) {
    const size_t cut = word.rfind('=');
    const ValueInfo* input = inputCalled(model, word.substr(0, cut));
    const std::string option = "--shape " + word;
    if (cut == std::string::npos || input == nullptr) {
      throw Error(option, "expected the name of an input, as in --shape x=1,3,224,224");
    }
    feed.push_back({input->name, madeUp(*input, shapeIn(option, word.substr(cut + 1)))});
  }
  for (const ValueInfo& input : model.inputs()) {
    if (input.isOptional || isFed(model, feed, input)) continue;
    Shape shape = input.shape.value_or(Shape{-1, -1});
    if (!shape.empty() && shape[0] == -1) shape[0] = 1;
    if (std::ranges::count(shape, -1) > 0) {
      throw Error(fmt::format("input '{}'", input.name),
                  fmt::format("its shape varies, so give a file for it, or --shape {}=LENGTHS",
                              input.name));
    }
    feed.push_back({input.name, madeUp(input, shape)});
  }
  return feed;
}

}  // namespace weft::cli
