#include <weft/io.h>

#include "base/dtype.h"
#include "base/fail.h"
#include "eager/node.h"
#include "formats/files/draft.h"
#include "formats/safetensors/header.h"

namespace weft {
namespace {

NamedTensors safetensorsIn(const ByteSource& source) try {
  const safetensors::Header header = safetensors::readHeader(source);
  NamedTensors tensors;
  for (const auto& [name, array] : header.entries) {
    tensors.push_back({name, readArray(source, array, safetensors::subjectOf(source.name, name))});
  }
  return tensors;
} catch (const std::bad_alloc&) {
  fail(source.name, "out of memory");
}

/// Calls `use(runs)` on the bytes of a file. The format allows no padding between tensors, so the
/// widest elements go first, which leaves each one aligned.
template <class Use>
auto withSafetensorsBytes(const NamedTensors& tensors, const Metadata& metadata,
                          std::string_view subject, const Use& use) try {
  safetensors::Header header{{}, metadata};
  for (const auto& [name, x] : tensors) {
    const DType dtype = TensorAccess::node(safetensors::subjectOf(subject, name), x)->dtype();
    header.entries.push_back({name, {{elementSize(dtype), dtype}, x.shape(), 0}});
  }
  ByteRuns runs(1);
  uint64_t offset = 0;
  for (const size_t width : {8, 4, 2, 1}) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      arrays::StoredArray& array = header.entries[i].array;
      if (array.encoding.width != width) continue;
      array.offset = std::exchange(offset, offset + array.byteSize());
      runs.push_back(arrays::bytesOf(tensors[i].tensor));
    }
  }
  const std::string front = safetensors::formatHeader(header, subject);
  runs[0] = front;
  return use(runs);
} catch (const std::bad_alloc&) {
  fail(subject, "out of memory");
}

}  // namespace

NamedTensors readSafetensors(const std::string& path) {
  return safetensorsIn(ByteSource::open(path));
}

NamedTensors mapSafetensors(const std::string& path) {
  return safetensorsIn(ByteSource::map(path));
}

NamedTensors decodeSafetensors(std::string_view bytes, std::string_view source) {
  return safetensorsIn(ByteSource::of(bytes, source));
}

Metadata readSafetensorsMetadata(const std::string& path) try {
  return safetensors::readHeader(ByteSource::open(path)).metadata;
} catch (const std::bad_alloc&) {
  fail(path, "out of memory");
}

void writeSafetensors(const std::string& path, const NamedTensors& tensors,
                      const Metadata& metadata) {
  withSafetensorsBytes(tensors, metadata, path,
                       [&](const ByteRuns& runs) { replaceFile(path, runs); });
}

std::string encodeSafetensors(const NamedTensors& tensors, const Metadata& metadata) {
  return withSafetensorsBytes(tensors, metadata, "encodeSafetensors", joined);
}

}  // namespace weft
