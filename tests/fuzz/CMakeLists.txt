# libFuzzer targets, which `make fuzz` builds with the preset of that name, and runs.
add_library(weft_fuzz_target OBJECT target.cpp)
target_include_directories(weft_fuzz_target PUBLIC .. ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(weft_fuzz_target PUBLIC weft::image weft::model weft::npz fmt::fmt)
target_link_options(weft_fuzz_target INTERFACE -fsanitize=fuzzer)

add_custom_target(fuzzers)
add_dependencies(fuzzers weft_op_tests weft_tests)  # They write the seeds for kernels and for ONNX.
foreach(name bmp expression kernel manifest npy npz onnx safetensors tfjs_graph)
  add_executable(fuzz_${name} ${name}_target.cpp)
  target_link_libraries(fuzz_${name} PRIVATE weft_fuzz_target)
  add_dependencies(fuzzers fuzz_${name})
endforeach()

find_package(nlohmann_json 3.11 REQUIRED)
add_library(weft_tree_mutator OBJECT tree_mutator.cpp)
target_include_directories(weft_tree_mutator PUBLIC .. ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft_tree_mutator PUBLIC nlohmann_json::nlohmann_json)
target_compile_options(weft_tree_mutator PRIVATE -fno-sanitize=fuzzer-no-link)
target_link_libraries(fuzz_onnx PRIVATE weft_tree_mutator)
target_link_libraries(fuzz_tfjs_graph PRIVATE weft_tree_mutator)

set(parser expression.cpp functions.cpp precision.cpp value.cpp)
list(TRANSFORM parser PREPEND ${PROJECT_SOURCE_DIR}/cli/)
if(WEFT_SANITIZE MATCHES fuzzer)  # Otherwise clang-tidy would check these twice.
  target_sources(fuzz_expression PRIVATE ${parser})
endif()
