// libzip's objects, with their lifetimes and their errors.
#pragma once

#include <zip.h>

#include <memory>
#include <new>

#include "base/fail.h"

namespace weft::npz {

inline constexpr std::string_view kArraySuffix = ".npy";

struct Release {
  void operator()(zip_t* archive) const { zip_discard(archive); }
  void operator()(zip_file_t* file) const { zip_fclose(file); }
  void operator()(zip_source_t* source) const { zip_source_free(source); }
  void operator()(zip_error_t* error) const { zip_error_fini(error); }
};

template <class T>
using Owned = std::unique_ptr<T, Release>;

[[noreturn]] inline void failInZip(std::string_view subject, std::string_view problem,
                                   zip_error_t* error) {
  if (zip_error_code_zip(error) == ZIP_ER_MEMORY) throw std::bad_alloc();
  fail(subject, "{}: {}", problem, std::string_view(zip_error_strerror(error)));
}

/// A source that fails to be made has only run out of memory.
inline Owned<zip_source_t> ownedSource(zip_source_t* source) {
  if (source == nullptr) throw std::bad_alloc();
  return Owned<zip_source_t>(source);
}

/// The archive shares the source with its owner.
inline Owned<zip_t> openArchive(const Owned<zip_source_t>& source, int flags,
                                std::string_view subject) {
  zip_error_t error;
  zip_error_init(&error);
  const Owned<zip_error_t> message(&error);
  Owned<zip_t> archive(zip_open_from_source(source.get(), flags, &error));
  if (!archive && zip_error_code_zip(&error) == ZIP_ER_NOZIP) {
    fail(subject, "it is not a .npz file, or it is cut short");
  }
  if (!archive) failInZip(subject, "it can't be opened as a .npz file", &error);
  zip_source_keep(source.get());
  return archive;
}

}  // namespace weft::npz
