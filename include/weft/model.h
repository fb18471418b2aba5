// Models from files of any format that Weft reads. Link weft::model to use them. See
// docs/models.md.
#pragma once

#include <weft/variable.h>

#include <atomic>

namespace weft {
namespace runtime {
class LoadedModel;
}

/// An input or an output of a model.
struct ValueInfo {
  std::string name;            ///< Of its tensor in the file.
  std::string alias;           ///< Its name in the model's signature, if it has one.
  std::optional<DType> dtype;  ///< Missing where the file doesn't say, as the shape may be.
  std::optional<Shape> shape;  ///< With -1 where a length varies.
  bool isOptional = false;     ///< Whether a call may leave it out.
};

struct RunOptions {
  /// The names of the tensors to give, which may be any in the graph. By default, the outputs.
  std::vector<std::string> outputs;
  /// If another thread sets this, the run soon ends with an error, even inside a loop.
  const std::atomic<bool>* cancel = nullptr;
};

/// Copies are the same model. Any number of threads may run it at once.
class Model {
 public:
  explicit Model(std::shared_ptr<const runtime::LoadedModel> loaded) : loaded_(std::move(loaded)) {}
  // There are no moves, so that a model is never empty.
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;

  const std::vector<ValueInfo>& inputs() const;
  const std::vector<ValueInfo>& outputs() const;

  /// For a model of one input and one output.
  Tensor predict(const Tensor& x) const;

  /// An input answers to its name and to its alias. It is converted to the model's dtype if that
  /// loses nothing.
  NamedTensors execute(const NamedTensors& inputs, const RunOptions& options = {}) const;

  /// Its trainable weights, under the file's names. The next run sees what is assigned to them.
  const Variables& variables() const;

 private:
  friend class runtime::LoadedModel;

  std::shared_ptr<const runtime::LoadedModel> loaded_;
};

/// Reads a model, whose format is told from its contents. It then needs the file no more.
Model loadModel(const std::string& path);

/// The same from the bytes of a file that holds its own weights.
Model loadModel(std::span<const std::byte> bytes);

}  // namespace weft
