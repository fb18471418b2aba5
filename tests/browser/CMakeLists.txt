# The tests that run on every device, for ops_test.mjs to run in a browser.
find_path(WEFT_GTEST_SOURCE src/gtest-all.cc PATHS /usr/src/googletest/googletest NO_CMAKE_FIND_ROOT_PATH REQUIRED)
add_library(gtest_wasm STATIC ${WEFT_GTEST_SOURCE}/src/gtest-all.cc ${WEFT_GTEST_SOURCE}/src/gtest_main.cc)
target_include_directories(gtest_wasm SYSTEM PUBLIC ${WEFT_GTEST_SOURCE}/include PRIVATE ${WEFT_GTEST_SOURCE})
target_compile_options(gtest_wasm PUBLIC -O1)
target_link_libraries(gtest_wasm PUBLIC weft_wasm)

include(../ops/table.cmake)
add_executable(weft_tests ${table} ../support.cpp ../ops/reference.cpp ../ops/elementwise/semantics_test.cpp
               ../backends/fusion_test.cpp ../backends/webgl/backend_test.cpp
               ../backends/webgl/dense_test.cpp ../backends/webgl/kernels_test.cpp lost_context_test.cpp)
weft_unite(weft_tests)
target_include_directories(weft_tests PRIVATE .. ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(weft_tests PRIVATE WEFT_ROOT="")
target_link_libraries(weft_tests PRIVATE weft weft_headers gtest_wasm)
target_link_options(weft_tests PRIVATE -O1 -sEXPORTED_RUNTIME_METHODS=callMain -sINVOKE_RUN=0)
