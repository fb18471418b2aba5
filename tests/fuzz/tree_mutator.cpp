#include "fuzz/tree_mutator.h"

#include <cstring>
#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace weft::fuzz {
namespace {

constexpr int64_t kIntegers[] = {0,  1,  2,   3,         4,         5,         7,         -1,
                                 -2, -3, 100, 5000,      1 << 24,   INT32_MAX, INT32_MIN, 1LL << 32,
                                 17, 64, -99, 1LL << 40, 1LL << 62, INT64_MAX, INT64_MIN};
constexpr float kReals[] = {0, 0.5F, -1, 3, 1e-7F, 1e-38F, 1e7F, 3e38F, -3e38F, INFINITY, NAN};

/// A part of a tree, and the keys that lead to it.
struct Place {
  Tree* value;
  std::string path;
};

void addPlaces(Tree& tree, const std::string& path, std::vector<Place>& places) {
  places.push_back({&tree, path});
  if (!tree.is_structured()) return;
  for (auto part = tree.begin(); part != tree.end(); ++part) {
    addPlaces(*part, path + '/' + (tree.is_object() ? part.key() : ""), places);
  }
}

class Mutator {
 public:
  explicit Mutator(unsigned seed) : random_(seed) {}

  bool oneIn(size_t count) { return random_() % count == 0; }

  void mutate(Tree& tree) {
    const bool wantsNumber = oneIn(2);
    Tree& part = *pick(tree, [&](const Place& place) {
                    const Tree& x = *place.value;
                    return wantsNumber ? x.is_number() || isNumeric(x) : !x.empty();
                  }).value;
    if (part.is_boolean()) part = !part.get<bool>();
    if (part.is_number()) part = oneIn(4) ? Tree(anyOf(kReals)) : Tree(anyOf(kIntegers));
    if (part.is_string()) mutateText(part.get_ref<std::string&>());
    if (!part.is_structured() || part.empty()) return;
    const auto item = std::next(part.begin(), static_cast<ptrdiff_t>(random_() % part.size()));
    if (part.is_array() && oneIn(2)) {
      part.insert(item, Tree(*item));
    } else {
      part.erase(item);
    }
  }

  /// Gives a part of the tree what the donor has in a like place, or adds that beside it.
  void graft(Tree& tree, Tree donor) {
    const Place to = pick(tree, [](const Place& place) { return !place.path.empty(); });
    const Tree& from = *pick(donor, [&](const Place& x) { return x.path == to.path; }).value;
    if (&from == &donor) return;
    if (!from.is_structured() || from.empty() || from.type() != to.value->type()) {
      *to.value = from;
    } else if (from.is_object()) {
      to.value->update(from);
    } else {
      to.value->push_back(anyOf(from));
    }
  }

 private:
  template <class List>
  auto anyOf(const List& list) -> decltype(list[0]) {
    return list[random_() % std::size(list)];
  }

  /// The root, if no place passes the test.
  template <class Test>
  Place pick(Tree& tree, const Test& test) {
    std::vector<Place> places;
    addPlaces(tree, "", places);
    std::erase_if(places, std::not_fn(test));
    return places.empty() ? Place{&tree, ""} : anyOf(places);
  }

  static bool isDecimal(std::string_view text) {
    return !text.empty() && text.find_first_not_of("-0123456789") == std::string_view::npos;
  }

  static bool isPacked(std::string_view text) {
    return text.size() % 4 == 0 && text.find('\0') != std::string_view::npos;
  }

  static bool isNumeric(const Tree& x) {
    const auto* text = x.get_ptr<const std::string*>();
    return text != nullptr && (isDecimal(*text) || isPacked(*text));
  }

  template <class T>
  void overwrite(std::string& bytes, T number) {
    std::memcpy(&bytes[random_() % (bytes.size() / sizeof(T)) * sizeof(T)], &number, sizeof(T));
  }

  void mutateText(std::string& text) {
    if (isDecimal(text)) {
      text = std::to_string(anyOf(kIntegers));
    } else if (isPacked(text) && text.size() % 8 == 0 && !oneIn(3)) {
      overwrite(text, anyOf(kIntegers));
    } else if (isPacked(text)) {
      overwrite(text, anyOf(kReals));
    } else {
      const size_t size = text.size();
      text.resize(size + 16);
      text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
    }
  }

  std::mt19937 random_;
};

Tree treeIn(const uint8_t* data, size_t size) {
  return decode({reinterpret_cast<const char*>(data), size});
}

/// libFuzzer takes a size of 0 for a mutation that failed.
size_t write(const Tree& tree, uint8_t* to, size_t room) {
  const std::string bytes = encode(tree);
  return bytes.size() <= room ? bytes.copy(reinterpret_cast<char*>(to), room) : 0;
}

}  // namespace
}  // namespace weft::fuzz

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  weft::fuzz::Mutator mutator(seed);
  weft::fuzz::Tree tree = weft::fuzz::treeIn(data, size);
  if (tree.is_null() || mutator.oneIn(16)) return LLVMFuzzerMutate(data, size, room);
  if (mutator.oneIn(5)) {
    mutator.graft(tree, tree);
  } else {
    mutator.mutate(tree);
  }
  return weft::fuzz::write(tree, data, room);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t firstSize,
                                            const uint8_t* second, size_t secondSize, uint8_t* to,
                                            size_t room, unsigned seed) {
  weft::fuzz::Tree tree = weft::fuzz::treeIn(first, firstSize);
  weft::fuzz::Mutator(seed).graft(tree, weft::fuzz::treeIn(second, secondSize));
  return weft::fuzz::write(tree, to, room);
}
