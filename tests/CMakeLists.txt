find_package(GTest REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(epoxy REQUIRED IMPORTED_TARGET epoxy)

add_library(weft_test_support STATIC support.cpp ops/reference.cpp)
target_include_directories(weft_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(weft_test_support PUBLIC weft GTest::gtest_main fmt::fmt hwy::hwy)
# The tests spend longer compiling than running.
target_compile_options(weft_test_support PUBLIC $<$<CONFIG:Release>:-O1>)

set(folders base backends backends/* eager eager/* ops/* runtime train layers formats formats/onnx
            formats/tfjs/graph)
list(TRANSFORM folders APPEND /*.cpp)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${folders})
list(FILTER sources EXCLUDE REGEX "^(ops|train)/.*_rows.cpp")
if(WEFT_SANITIZE STREQUAL thread)
  list(FILTER sources INCLUDE REGEX threads_test)
endif()
add_executable(weft_tests ${sources})
weft_unite(weft_tests)
target_compile_definitions(weft_tests PRIVATE WEFT_ROOT="${PROJECT_SOURCE_DIR}")
weft_precompile(weft_tests <gtest/gtest.h> <weft/weft.h>)
target_link_libraries(weft_tests PRIVATE weft_test_support weft::image weft::model weft::npz PkgConfig::epoxy)

# An outside project builds this. It has a target here so that clang-tidy sees it.
add_executable(weft_outside_app EXCLUDE_FROM_ALL install/app/app.cpp)
target_link_libraries(weft_outside_app PRIVATE weft::image weft::model)

function(add_suite program name filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

set(webgl *webgl*:WebGl*)
# llvmpipe would spend most of the time optimising shaders that run once.
set(quick_shaders GALLIVM_PERF=nopt)
add_suite(weft_tests webgl-compute ${webgl} WEFT_WEBGL_LAUNCHER=compute ${quick_shaders})
add_suite(weft_tests webgl-fragment ${webgl} WEFT_WEBGL_LAUNCHER=fragment ${quick_shaders})
add_suite(weft_tests threads Threads*)
add_suite(weft_tests library -Threads*:SoftwareDriver*:InstalledModels*:${webgl} ASAN_OPTIONS=allocator_may_return_null=1)

# NumPy and Pillow write the command's inputs, and read its outputs.
# The system's Python comes first, because that is where its packages put them.
find_program(WEFT_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)

add_subdirectory(ops)
add_subdirectory(formats/image)
add_subdirectory(formats/onnx/conformance)
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_subdirectory(fuzz EXCLUDE_FROM_ALL)
endif()

# The rest start our programs themselves, which they can't do for another CPU.
if(CMAKE_CROSSCOMPILING)
  return()
endif()

add_test(NAME command COMMAND ${WEFT_TEST_PYTHON} -B -m unittest discover
         -s ${CMAKE_CURRENT_SOURCE_DIR}/command -p *_test.py)
set_tests_properties(command PROPERTIES ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
if(NOT WEFT_SANITIZE)
  add_test(NAME train-example COMMAND ${WEFT_TEST_PYTHON}
           ${CMAKE_CURRENT_SOURCE_DIR}/train_example_test.py $<TARGET_FILE:train>)
  set_tests_properties(train-example PROPERTIES ENVIRONMENT ${quick_shaders})
  add_test(NAME coverage COMMAND ${WEFT_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/coverage_test.py)
  set_tests_properties(coverage PROPERTIES ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
  # Sanitizers can't run under a cap on the address space, nor link to a program built without them.
  add_suite(weft_tests software-driver SoftwareDriver*)
  add_subdirectory(limits)
  add_library(weft_numpy_bridge MODULE formats/dlpack/numpy_bridge.cpp)
  target_link_libraries(weft_numpy_bridge PRIVATE weft)
  add_test(NAME dlpack COMMAND ${WEFT_TEST_PYTHON}
           ${CMAKE_CURRENT_SOURCE_DIR}/formats/dlpack/numpy_test.py $<TARGET_FILE:weft_numpy_bridge>)
  add_test(NAME layers COMMAND ${WEFT_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py)
  add_test(NAME compile-errors COMMAND ${WEFT_TEST_PYTHON}
           ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors_test.py ${CMAKE_CXX_COMPILER})
  # Only the program has debug information, unless the whole build does.
  add_executable(weft_debugged gdb/program.cpp)
  target_compile_options(weft_debugged PRIVATE -O0 -g)
  target_link_libraries(weft_debugged PRIVATE weft)
  add_test(NAME gdb COMMAND ${WEFT_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/gdb/printers_test.py
           $<TARGET_FILE:weft_debugged>)
  set_tests_properties(gdb PROPERTIES ENVIRONMENT ${quick_shaders})
  add_test(NAME docs COMMAND ${WEFT_TEST_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py)
  set_tests_properties(docs PROPERTIES ENVIRONMENT "WEFT_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
endif()

if(WEFT_BUILD_NODE)
  file(GLOB_RECURSE node_tests CONFIGURE_DEPENDS node/*_test.mjs)
  add_test(NAME node COMMAND node --test --test-concurrency=1 ${node_tests})
  add_test(NAME tfjs-specs COMMAND node tests/node/upstream.mjs)
  add_test(NAME tfjs-specs-deferred COMMAND node tests/node/upstream.mjs --deferral always)
  add_test(NAME tfjs-specs-webgl COMMAND node tests/node/upstream.mjs --backend weft-webgl)
  set_tests_properties(tfjs-specs-webgl PROPERTIES ENVIRONMENT ${quick_shaders})
  add_suite(weft_tests webgl-models InstalledModels* ${quick_shaders})
  set_tests_properties(webgl-models PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  # A quick few. `make model-test` runs them all.
  add_test(NAME models COMMAND node --test tests/models/graph_models_test.mjs tests/models/human_test.mjs)
  set_tests_properties(models PROPERTIES
                       ENVIRONMENT WEFT_MODELS=blazeface,emotion,faceboxes,facemesh,nanodet,selfie)
  set_tests_properties(node tfjs-specs tfjs-specs-deferred tfjs-specs-webgl models PROPERTIES
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endif()
