#include "formats/tfjs/graph/op_table.h"

#include <weft/create.h>

#include "base/fail.h"

namespace weft::tfjs {

Translation::Translation(Tensor (*unary)(const Tensor&))
    : run_(OneResult([unary](Inputs x) { return unary(x[0]); })) {}

Translation::Translation(Tensor (*binary)(const Tensor&, const Tensor&))
    : run_(OneResult([binary](Inputs x) { return binary(x[0], x[1]); })) {}

ManyResults Translation::of(const NodeDef& node) const {
  if (readMany_ != nullptr) return readMany_(node);
  if (const auto* many = std::get_if<ManyResults>(&run_)) return *many;
  return [run = readOne_ != nullptr ? readOne_(node) : std::get<OneResult>(run_)](Inputs x) {
    return Tensors(1, run(x));
  };
}

const std::map<std::string_view, const OpRow*>& opTable() {
  struct Table {
    Table() {
      for (const OpRows& family : families) {
        for (const OpRow& row : family) {
          for (const std::string_view name : wordsIn(row.names)) byName[name] = &row;
        }
      }
    }

    const std::array<OpRows, 6> families{mathOps(), arrayOps(), networkOps(),
                                         dataOps(), listOps(),  tableOps()};
    std::map<std::string_view, const OpRow*> byName;
  };
  static const auto* const table = new Table;
  return table->byName;
}

std::vector<std::string_view> wordsIn(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

Padding::Pairs pairsIn(std::span<const int64_t> numbers) {
  if (numbers.size() % 2 != 0) fail("paddings", "{} numbers don't make pairs", numbers.size());
  Padding::Pairs pairs;
  for (size_t i = 0; i < numbers.size(); i += 2) pairs.push_back({numbers[i], numbers[i + 1]});
  return pairs;
}

Tensor vectorOf(std::span<const int64_t> numbers, DType dtype) { return tensor(numbers, dtype); }

}  // namespace weft::tfjs
