// The JSON that says which tensors a set of weight files holds.
#pragma once

#include <weft/weights.h>

namespace weft::manifest {

/// tfjs has no others.
inline constexpr DType kWeightDTypes[] = {DType::boolean, DType::int32, DType::float32,
                                          DType::complex64, DType::string};

/// One tensor.
struct Entry {
  std::string name;
  Shape shape;
  DType dtype = DType::float32;
  Quantization quantization = Quantization::none;
  // The whole number n stands for n * scale + min.
  double scale = 1;
  double min = 0;
};

/// Tensors that lie end to end in some files, which are themselves read end to end.
struct Group {
  std::vector<std::string> paths;
  std::vector<Entry> entries;
};

/// The groups of a model.json or a bare manifest, or nothing for a model without weights. Every
/// part is checked.
std::optional<std::vector<Group>> parse(std::string_view text, std::string_view source);

/// The text of a manifest. If `replaced` is JSON, it keeps that form and all its other members.
std::string format(const std::vector<Group>& groups, std::string_view replaced,
                   std::string_view source);

/// The text of a model.json that has one group, with this file in place of that group's.
std::string withOneShard(std::string_view text, const std::string& name);

}  // namespace weft::manifest
