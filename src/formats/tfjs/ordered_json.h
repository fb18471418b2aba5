// A model.json with the members of each object in the file's order, from which a graph model takes
// that of its inputs and outputs.
#pragma once

#include <nlohmann/json.hpp>

namespace weft::manifest {

inline constexpr const char* kKey = "weightsManifest";

/// The library's own would search them all for each key that is parsed, which takes quadratic time.
template <class Key, class Value, class Less, class Allocator>
struct MembersInOrder : nlohmann::ordered_map<Key, Value, Less, Allocator> {
  using Searching = nlohmann::ordered_map<Key, Value, Less, Allocator>;
  using Searching::Searching;

  Value& operator[](const Key& key) {
    if (key == kKey) return Searching::operator[](key);
    if (this->size() == this->capacity()) grow();
    return this->emplace_back(key, Value()).second;
  }

 private:
  /// A vector would copy each member with all that is in it, since its key is constant.
  void grow() {
    typename Searching::Container larger;
    larger.reserve(2 * this->size() + 1);
    for (auto& [key, value] : *this) larger.emplace_back(key, std::move(value));
    this->swap(larger);
  }
};
using OrderedJson = nlohmann::basic_json<MembersInOrder>;

/// An error names `source`.
OrderedJson parseOrdered(std::string_view text, std::string_view source);

}  // namespace weft::manifest
