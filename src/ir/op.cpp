#include "ir/op.h"

#include "base/fail.h"
#include "base/named_table.h"

namespace weft::ir {
namespace {

// Never destroyed: ops may run during exit.
NamedTable<OpType*>& opTypes() {
  static auto* table = new NamedTable<OpType*>;
  return *table;
}

}  // namespace

void Schema::refuseCount(size_t given) const {
  if (list_ == kNoList) fail(function, "takes {} inputs, but was given {}", count, given);
  fail(function, "takes at least {} inputs, but was given {}", count - 1, given);
}

OpType& addOpType(OpType& type) {
  static int count = 0;
  if (type.id >= 0) return type;
  type.id = count++;
  opTypes().set(type.schema.name, &type);
  return type;
}

OpType* findOpType(std::string_view name) {
  const auto found = opTypes().find(name);
  return found ? *found : nullptr;
}

OpType& opTypeNamed(std::string_view name) {
  struct Named {
    std::string name;
    OpType type = describeDefinition<Attrs>({name, name, "...*"});
  };
  static auto* const making = new std::mutex;
  if (OpType* known = findOpType(name)) return *known;
  const std::lock_guard lock(*making);
  if (OpType* known = findOpType(name)) return *known;
  OpType& type = (new Named{std::string(name)})->type;
  opTypes().set(name, &type);
  return type;
}

std::vector<std::string> opNames() { return opTypes().names(); }

}  // namespace weft::ir
