// Macros that take apart the parameters of a row, which rows.h describes.
#pragma once

// What can be made of one parameter.
#define WEFT_TYPE(type, ...) type
#define WEFT_NAME(type, name, ...) name
#define WEFT_DECLARED(type, name, ...) type name
#define WEFT_DEFAULTED(type, name, ...) type name __VA_OPT__(=) __VA_ARGS__

// f of each of up to eight parameters: with commas between them, or with nothing.
#define WEFT_LIST(f, ...) __VA_OPT__(WEFT_EACH_1(f, WEFT_COMMA, __VA_ARGS__))
#define WEFT_EACH(f, ...) WEFT_EACH_1(f, WEFT_DROP, __VA_ARGS__)
#define WEFT_EACH_1(f, gap, p, ...) f p __VA_OPT__(gap() WEFT_EACH_2(f, gap, __VA_ARGS__))
#define WEFT_EACH_2(f, gap, p, ...) f p __VA_OPT__(gap() WEFT_EACH_3(f, gap, __VA_ARGS__))
#define WEFT_EACH_3(f, gap, p, ...) f p __VA_OPT__(gap() WEFT_EACH_4(f, gap, __VA_ARGS__))
#define WEFT_EACH_4(f, gap, p, ...) f p __VA_OPT__(gap() WEFT_EACH_5(f, gap, __VA_ARGS__))
#define WEFT_EACH_5(f, gap, p, ...) f p __VA_OPT__(gap() WEFT_EACH_6(f, gap, __VA_ARGS__))
#define WEFT_EACH_6(f, gap, p, ...) f p __VA_OPT__(gap() WEFT_EACH_7(f, gap, __VA_ARGS__))
#define WEFT_EACH_7(f, gap, p, ...) f p __VA_OPT__(gap() f __VA_ARGS__)
#define WEFT_COMMA() ,
#define WEFT_DROP(...)
#define WEFT_KEEP(...) __VA_ARGS__

// `WEFT_IF_TENSOR(parameter)(code)` keeps the code only for a tensor. The type's first word after
// any `const` is pasted to a prefix, and for a tensor that gives a macro, which adds an argument.
#define WEFT_IF_TENSOR(p) \
  WEFT_APPLY(WEFT_NAME, WEFT_JOIN(WEFT_IS_, WEFT_JOIN(WEFT_BARE_, WEFT_TYPE p)), WEFT_DROP)
#define WEFT_BARE_const
#define WEFT_BARE_Tensor Tensor
#define WEFT_IS_Tensor ~, WEFT_KEEP,
#define WEFT_IS_IndexTensor WEFT_IS_Tensor
#define WEFT_IS_MaskTensor WEFT_IS_Tensor
#define WEFT_APPLY(f, ...) f(__VA_ARGS__)
#define WEFT_JOIN(a, b) WEFT_PASTE(a, b)
#define WEFT_PASTE(a, b) a##b
