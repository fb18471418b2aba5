// Mutations for a format that is a tree. Changing its bytes would seldom get past the parser.
#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace weft::fuzz {

using Tree = nlohmann::json;

// A target that is linked with tree_mutator.cpp defines these. Strings may hold any bytes.

/// Null if the bytes are no tree.
Tree decode(std::string_view bytes);
std::string encode(const Tree& tree);

}  // namespace weft::fuzz
