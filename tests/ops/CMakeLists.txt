find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(weft_op_tests ${sources})
weft_unite(weft_op_tests)
weft_precompile(weft_op_tests <gtest/gtest.h> <weft/weft.h>)
target_link_libraries(weft_op_tests PRIVATE weft_test_support nlohmann_json::nlohmann_json)
set_source_files_properties(oracle.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_ORACLE="${CMAKE_CURRENT_SOURCE_DIR}/oracle.mjs")
set_source_files_properties(calls_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_WEBGL_PAGE="${PROJECT_SOURCE_DIR}/docs/webgl.md")
set_source_files_properties(saving_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_SAVED="${PROJECT_SOURCE_DIR}/tests/saved")
target_compile_options(weft_op_tests PRIVATE -O0)

add_test(NAME ops COMMAND weft_op_tests --gtest_brief=1 --gtest_filter=-Kernels/*:*WebGl*)
add_test(NAME misuse COMMAND weft_op_tests --gtest_brief=1 --gtest_filter=Kernels/*)
foreach(launcher compute fragment)
  add_test(NAME ops-webgl-${launcher} COMMAND weft_op_tests --gtest_brief=1 --gtest_filter=*WebGl*)
  set_tests_properties(ops-webgl-${launcher} PROPERTIES
                       ENVIRONMENT "WEFT_WEBGL_LAUNCHER=${launcher};GALLIVM_PERF=nopt")
endforeach()
