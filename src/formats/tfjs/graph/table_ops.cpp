// Hash tables, from strings or integers to tensors of one shape.
#include "formats/tfjs/graph/table_ops.h"

#include <weft/arrange.h>
#include <weft/create.h>
#include <weft/elementwise.h>
#include <weft/indexing.h>

#include <mutex>

#include "base/fail.h"
#include "formats/tfjs/graph/op_table.h"
#include "runtime/foresight.h"
#include "runtime/objects.h"
#include "runtime/tracer.h"

namespace weft::tfjs {
namespace {

class HashTable final : public runtime::Object {
 public:
  static constexpr std::string_view kKind = "a hash table";

  struct Contents {
    std::unordered_map<std::string, int32_t> rows;
    bool hasStringKeys = false;
    Tensor values;  ///< A row for each key.
  };

  std::string_view kind() const override { return kKind; }

  std::shared_ptr<const Contents> contents() const {
    const std::lock_guard lock(mutex_);
    return contents_;
  }

  void replace(Contents contents) const {
    const std::lock_guard lock(mutex_);
    contents_ = std::make_shared<Contents>(std::move(contents));
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Contents> contents_ = std::make_shared<Contents>();
};

const HashTable& tableIn(const Tensor& handle) {
  return runtime::objectAs<HashTable>("table", handle);
}

std::vector<std::string> keysIn(const Tensor& x) {
  if (x.dtype() == DType::string) return x.toVector<std::string>();
  if (x.dtype() != DType::int32 && x.dtype() != DType::int64) {
    fail("table", "its keys must be strings or integers, but are {}", x.dtype());
  }
  std::vector<std::string> keys;
  for (const int64_t key : integersIn(x)) keys.push_back(std::to_string(key));
  return keys;
}

Tensor fillTable(Inputs x) {
  if (x[1].rank() != 1 || x[2].rank() == 0 || x[2].shape()[0] != x[1].size()) {
    fail("table", "keys of shape {} don't fit values of shape {}", x[1].shape(), x[2].shape());
  }
  HashTable::Contents contents{{}, x[1].dtype() == DType::string, x[2]};
  int32_t row = 0;
  for (std::string& key : keysIn(x[1])) contents.rows[std::move(key)] = row++;
  tableIn(x[0]).replace(std::move(contents));
  return scalar(0);
}

Tensor findInTable(Inputs x) {
  const auto contents = tableIn(x[0]).contents();
  const Tensor& fallback = x[2];
  const Shape& each = contents->rows.empty() ? fallback.shape() : contents->values.shape();
  Shape shape = x[1].shape();
  Shape itemShape;
  for (int axis = contents->rows.empty() ? 0 : 1; axis < each.rank(); ++axis) {
    shape.append(each[axis]);
    itemShape.append(each[axis]);
  }
  if (runtime::isForeseeing()) {
    if (contents->rows.empty()) throw runtime::ValuesNeeded("an earlier run may yet fill it");
    return runtime::unknown({contents->values.dtype(), shape});
  }
  if (contents->rows.empty()) return broadcastTo(fallback, shape);
  if (contents->hasStringKeys != (x[1].dtype() == DType::string)) {
    fail("table", "its keys are {}, but it was given {}",
         contents->hasStringKeys ? "strings" : "integers", x[1].dtype());
  }

  // The rows that were found come after the fallback, so that only they are copied.
  std::vector<int32_t> rows;
  std::vector<int32_t> places;
  for (const std::string& key : keysIn(x[1])) {
    const auto found = contents->rows.find(key);
    if (found != contents->rows.end()) rows.push_back(found->second);
    places.push_back(found != contents->rows.end() ? static_cast<int32_t>(rows.size()) : 0);
  }
  const Tensor first = expandDims(broadcastTo(cast(fallback, contents->values.dtype()), itemShape));
  return gather(concat({first, gather(contents->values, tensor(rows))}),
                tensor(places, x[1].shape()));
}

Tensor sizeOfTable(Inputs x) {
  if (runtime::isForeseeing()) return runtime::unknown({DType::int32, {}});
  return scalar(tableIn(x[0]).contents()->rows.size(), DType::int32);
}

}  // namespace

Tensor newHashTable() { return runtime::handleOf(std::make_shared<HashTable>()); }

OpRows tableOps() {
  return {
      {"InitializeTable InitializeTableV2 LookupTableImport LookupTableImportV2", 3, fillTable,
       Tracing::never, "output", true},
      {"LookupTableFind LookupTableFindV2", 3, findInTable, Tracing::forTypes},
      {"LookupTableSize LookupTableSizeV2", 1, sizeOfTable, Tracing::forTypes},
  };
}

}  // namespace weft::tfjs
