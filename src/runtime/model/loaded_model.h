// What a `Model` holds: an imported graph, and a function for each way in which it is called.
#pragma once

#include "runtime/function.h"
#include "runtime/model/imported_model.h"

namespace weft::runtime {

/// Any number of threads may use it at once.
class LoadedModel {
 public:
  /// It throws if there is anything that Weft can't run, and lists all of that under `name`.
  LoadedModel(std::string_view name, ImportedModel imported);

  static const LoadedModel& of(const Model& model) { return *model.loaded_; }

  const ImportedModel& imported() const { return imported_; }
  const Variables& variables() const { return variables_; }

  /// The value that is fed, or asked for, under this name or alias. Any other name is an error.
  ValueId inputNamed(std::string_view name) const;
  ValueId outputNamed(std::string_view name) const;

  /// What computes some values from others, which it takes in this order. Optional inputs that are
  /// not among those take their defaults. It is an error if any other input is needed.
  std::shared_ptr<const Function> function(std::span<const ValueId> fed,
                                           std::span<const ValueId> wanted) const;

  /// A model's inputs, checked and converted, with the function that takes them.
  struct Invocation {
    std::shared_ptr<const Function> function;
    Tensors inputs;
  };

  /// With no names for outputs, the function gives the model's own.
  Invocation prepare(const NamedTensors& inputs, std::span<const std::string> outputs) const;

 private:
  struct Choice {
    std::vector<ValueId> fed;
    std::vector<ValueId> wanted;
    std::shared_ptr<const Function> function;
  };

  Graph graphFor(std::span<const ValueId> fed, std::span<const ValueId> wanted) const;

  ImportedModel imported_;
  std::map<std::string_view, ValueId> inputsByName_;
  std::map<ValueId, const ValueInfo*> inputsById_;
  Stage stage_;  ///< With one folder for all the functions, so that they share folded weights.
  Variables variables_;
  mutable std::mutex mutex_;
  mutable std::vector<Choice> choices_;  ///< The last is the one used most lately.
};

/// `x` in the input's dtype. It is an error if that changes a value, or if the shape doesn't fit.
Tensor asInput(const ValueInfo& input, const Tensor& x);

}  // namespace weft::runtime
