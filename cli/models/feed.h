// A model's inputs, from the files and options on a command line.
#pragma once

#include "models/image_input.h"

namespace weft::cli {

struct FeedOptions {
  std::vector<std::string> files;   ///< Each is NAME=FILE, or just a file.
  std::vector<std::string> shapes;  ///< NAME=1,3,224,224, for inputs that are made up.
  ImageInputOptions images;
  bool rounds = false;              ///< Whether floats may be rounded to the model's dtype.
  std::optional<int64_t> maxBytes;  ///< That a .npz file may inflate to.
};

/// A file with no name is for the next input that has none yet. An archive's arrays have their own.
NamedTensors readFeed(const Model& model, const FeedOptions& options);

/// The same, with made-up values for the inputs that it lacks.
NamedTensors completeFeed(const Model& model, const FeedOptions& options);

}  // namespace weft::cli
