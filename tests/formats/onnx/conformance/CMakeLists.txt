# `make onnx-test` and `make onnx-model-test` run this.
add_executable(weft_onnx_cases EXCLUDE_FROM_ALL run_cases.cpp)
target_include_directories(weft_onnx_cases PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft_onnx_cases PRIVATE weft::model fmt::fmt)
