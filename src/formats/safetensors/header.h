// The part of a safetensors file that describes its tensors: a length, and that much JSON.
#pragma once

#include <weft/io.h>

#include "formats/arrays/elements.h"

namespace weft::safetensors {

struct Entry {
  std::string name;
  arrays::StoredArray array;
};

struct Header {
  std::vector<Entry> entries;
  Metadata metadata;
};

/// Throws unless the entries' bytes follow one another, from the header's end to the file's.
/// Their offsets count from the start of the file.
Header readHeader(const ByteSource& source);

/// The entries' offsets count from its end, which is at a multiple of 64 bytes.
std::string formatHeader(const Header& header, std::string_view subject);

/// What errors call one tensor of a file.
std::string subjectOf(std::string_view file, std::string_view name);

}  // namespace weft::safetensors
