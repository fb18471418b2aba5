find_package(nlohmann_json REQUIRED)

# The tests of the table, and the rows with samplers. Unoptimised, they would spend minutes working
# out what to expect.
include(table.cmake)
add_library(weft_table_tests OBJECT ${table})
target_compile_definitions(weft_table_tests PUBLIC WEFT_ROOT="${PROJECT_SOURCE_DIR}")
target_link_libraries(weft_table_tests PUBLIC weft_test_support)
if(WEFT_SANITIZE)
  target_compile_options(weft_table_tests PRIVATE -O1)
  target_compile_options(weft_test_support PRIVATE -O1)
endif()

# The other rows, and the tests that need tfjs.
file(GLOB sources CONFIGURE_DEPENDS *.cpp */*_rows.cpp ../train/*_rows.cpp ../formats/tfjs/*.cpp)
list(REMOVE_ITEM sources ${table} ${CMAKE_CURRENT_SOURCE_DIR}/reference.cpp)
add_executable(weft_op_tests ${sources})
weft_precompile(weft_op_tests <gtest/gtest.h> <weft/weft.h>)
target_link_libraries(weft_op_tests PRIVATE weft_table_tests nlohmann_json::nlohmann_json)
target_compile_options(weft_op_tests PRIVATE -O0)
# definitions_test.cpp counts the calls of malloc and of operator new.
target_link_options(weft_op_tests PRIVATE LINKER:--wrap=malloc LINKER:--wrap=_Znwm)
set_target_properties(weft_table_tests weft_op_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)

# In halves, since under a sanitizer it takes longer than all the rest. Its samples are larger than
# misuse_test.cpp lets an allocation be.
foreach(half 0 1)
  add_suite(weft_op_tests ops-${half} -Kernels/*:${webgl} GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=${half}
            ASAN_OPTIONS=max_allocation_size_mb=0)
endforeach()
add_suite(weft_op_tests misuse Kernels/*)
foreach(launcher compute fragment)
  add_suite(weft_op_tests ops-webgl-${launcher} ${webgl} WEFT_WEBGL_LAUNCHER=${launcher}
            ${quick_shaders})
endforeach()
