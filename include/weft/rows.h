// How a public op is declared. It is one row in its family's table, under weft/ops/:
//
//   WEFT_OP(Tensor, softmax, (const Tensor&, logits), (int, axis, -1))
//
// stands for `Tensor softmax(const Tensor& logits, int axis = -1)`. The op's method, if its first
// parameter is a tensor, and its function in the `weft` command follow from the same row.
//
//   WEFT_OP(Result, name, parameters...)
//   WEFT_OP_WITH(Options, Result, name, parameters...)  Then options: as a struct, or one by one.
//   WEFT_OPTIONS(Name, fields...)                       A struct of options, each with its default.
//   WEFT_RESULTS(Name, fields...)                       A struct of an op's several results.
//
// A parameter or a field is (type, name) or (type, name, default); no type may have a comma in it.
// Here rows become declarations. Whoever needs more defines the four macros anew.
#pragma once

#include <weft/each.h>
#include <weft/positional.h>

#define WEFT_OP(Result, name, ...) Result name(WEFT_LIST(WEFT_DEFAULTED, __VA_ARGS__));

#define WEFT_OP_WITH(Options, Result, name, ...)                                    \
  Result name(WEFT_LIST(WEFT_DEFAULTED, __VA_ARGS__), const Options& options = {}); \
  template <class O = Options>                                                      \
  auto name(WEFT_LIST(WEFT_DECLARED, __VA_ARGS__), WEFT_OPTIONS_ONE_BY_ONE(O)) {    \
    return name(WEFT_LIST(WEFT_NAME, __VA_ARGS__), WEFT_OPTIONS_AS_STRUCT(O));      \
  }

#define WEFT_OPTIONS(Name, ...)                    \
  struct Name {                                    \
    WEFT_EACH(WEFT_FIELD, __VA_ARGS__)             \
    template <class F>                             \
    auto withFields(F f) {                         \
      return f(WEFT_LIST(WEFT_NAME, __VA_ARGS__)); \
    }                                              \
  };

#define WEFT_RESULTS(Name, ...)                \
  struct Name {                                \
    WEFT_EACH(WEFT_FIELD, __VA_ARGS__)         \
    template <class F>                         \
    void forEachField(F visit) const {         \
      WEFT_EACH(WEFT_VISIT_FIELD, __VA_ARGS__) \
    }                                          \
  };
#define WEFT_FIELD(...) WEFT_DEFAULTED(__VA_ARGS__);
#define WEFT_VISIT_FIELD(type, name) visit(#name, name);
