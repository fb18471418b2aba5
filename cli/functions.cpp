// The command has each op whose row it can serve: see <weft/rows.h>.
#include "functions.h"

#include <weft/weft.h>

#include <map>

#include "parameters.h"
#include "precision.h"

namespace weft::cli {
namespace {

using Functions = std::map<std::string_view, Value (*)(Arguments&)>;

Value valueOf(const std::same_as<Tensor> auto& result) { return {result}; }

template <class Results>
  requires requires(Results results, void visit(const char*, const Tensor&)) {
    results.forEachField(visit);
  }
Value valueOf(const Results& results) {
  Value::Fields fields;
  results.forEachField([&](const char* name, const Tensor& result) {
    fields.tensors.push_back({name, result});
  });
  fields.what = fields.tensors.size() == 2 ? "an op's two results" : "an op's results";
  return {fields};
}

/// Adds an op, unless it takes or gives what no expression can stand for, or its name is taken.
template <class Result, class... Types>
void offer(Functions& functions, std::string_view name, auto call) {
  if constexpr ((Readable<Types> && ...) && requires(Result result) { valueOf(result); }) {
    functions.emplace(name, call);
  }
}

/// The ops whose arguments in tfjs are not those of a row.
Functions irregularFunctions() {
  using Args = Arguments&;
  return {
      {"flatten", [](Args a) { return valueOf(a.tensor(0).flatten()); }},
      {"where", [](Args a) { return valueOf(where(a.tensor(0), a.tensor(1), a.tensor(2))); }},
      {"cast",
       [](Args a) {
         // By way of float32, a written number would be rounded.
         const DType dtype = a.dtype(1);
         const bool isWhole = dtype == DType::int32 || dtype == DType::int64;
         return valueOf(cast(a.tensor(0, isWhole ? dtype : DType::float64), dtype));
       }},
      {"einsum",
       [](Args a) {
         return valueOf(a.has(2) ? einsum(a.text(0), a.tensor(1), a.tensor(2))
                                 : einsum(a.text(0), a.tensor(1)));
       }},
  };
}

Functions allFunctions() {
  Functions functions = irregularFunctions();
#undef WEFT_OP
#undef WEFT_OP_WITH
#undef WEFT_OPTIONS
#undef WEFT_RESULTS
#define WEFT_READ(type, name, ...) \
  const auto name = readNext<type>(given __VA_OPT__(, ) __VA_ARGS__);
#define WEFT_OP(Result, name, ...)                                                              \
  offer<Result, WEFT_LIST(WEFT_TYPE, __VA_ARGS__)>(functions, #name, [](auto& given) -> Value { \
    WEFT_EACH(WEFT_READ, __VA_ARGS__)                                                           \
    return valueOf(WEFT_GROUP::name(WEFT_LIST(WEFT_NAME, __VA_ARGS__)));                        \
  });
#define WEFT_OP_WITH(Options, ...) WEFT_OP(__VA_ARGS__, (WEFT_GROUP::Options, options))
#define WEFT_OPTIONS(...)
#define WEFT_RESULTS(Name, ...) using WEFT_GROUP::Name;

#define WEFT_GROUP weft::image
#include <weft/ops/image_ops.def>
#undef WEFT_GROUP
#define WEFT_GROUP weft::linalg
#include <weft/ops/linalg.def>
#undef WEFT_GROUP
#include <weft/ops/all.def>
#undef WEFT_READ
  // tfjs takes their options in another order than their struct's.
  functions.erase("conv2dTranspose");
  functions.erase("separableConv2d");
  return functions;
}

const Functions kFunctions = allFunctions();

}  // namespace

const std::set<std::string_view>& functionNames() {
  static const auto names = [] {
    std::set<std::string_view> all;
    for (const auto& [name, function] : kFunctions) all.insert(name);
    return all;
  }();
  return names;
}

Value callFunction(std::string_view name, Value::List values, bool isWide) {
  for (Value& value : values) value = value.unwrapped();
  return callExactly(name, values, isWide, kFunctions.at(name));
}

}  // namespace weft::cli
