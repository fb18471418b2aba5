if(EMSCRIPTEN)
  include(../cmake/browser.cmake)
else()
  find_package(Threads REQUIRED)
  find_package(Eigen3 3.4 REQUIRED NO_MODULE)
  find_package(fmt REQUIRED)
  find_package(hwy 1.0 REQUIRED)
  find_package(nlohmann_json 3.10 REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(weft_epoxy REQUIRED IMPORTED_TARGET epoxy)
  pkg_check_modules(weft_external REQUIRED IMPORTED_TARGET kissfft-float re2)
  find_package(dlpack REQUIRED)
  set(elsewhere backends/webgl/browser)
  set(dependencies Threads::Threads fmt::fmt hwy::hwy PkgConfig::weft_epoxy ${CMAKE_DL_LIBS}
                   PkgConfig::weft_external farmhash
                   $<BUILD_INTERFACE:dlpack::dlpack> $<BUILD_INTERFACE:Eigen3::Eigen>
                   $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
endif()

# Every source file is part of the library, but for those of another platform or target.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
foreach(folder ${elsewhere} formats/image formats/npz)
  list(FILTER sources EXCLUDE REGEX "/src/${folder}/[^/]+$")
endforeach()
set(importers "/src/(formats/onnx/|formats/tensorboard/|formats/tfjs/graph/|setup/)")
set(model_sources ${sources})
list(FILTER model_sources INCLUDE REGEX ${importers})
list(FILTER sources EXCLUDE REGEX ${importers})
if(WEFT_BUILD_MODEL AND NOT EMSCRIPTEN)
  set(has_models ON)
else()
  set(has_models OFF)
endif()
# The importers use what a shared library hides, such as the tracer and the definitions of ops. So
# there they are part of it, and weft::model only names it. They need no other library at run time.
if(has_models AND BUILD_SHARED_LIBS)
  list(APPEND sources ${model_sources})
endif()

file(READ backends/webgl/shaders/library.glsl basics)
file(READ backends/webgl/shaders/transcendental.glsl transcendental)
file(CONFIGURE OUTPUT library_source.cpp @ONLY CONTENT
     "#include \"backends/webgl/shaders/library.h\"\nconst char* const weft::webgl::kLibrarySource = R\"glsl(@basics@@transcendental@)glsl\";\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
             backends/webgl/shaders/library.glsl backends/webgl/shaders/transcendental.glsl)

add_custom_command(
  OUTPUT builtins.cpp DEPENDS setup/builtins.cmake ${sources} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${sources}" -P ${CMAKE_CURRENT_SOURCE_DIR}/setup/builtins.cmake)

add_library(weft ${sources} ${CMAKE_CURRENT_BINARY_DIR}/library_source.cpp
            ${CMAKE_CURRENT_BINARY_DIR}/builtins.cpp)
add_library(weft::weft ALIAS weft)
weft_unite(weft)
# Eigen is slow to compile, so these are not compiled again with the rest of their layer.
file(GLOB eigen_sources CONFIGURE_DEPENDS backends/cpu/linalg/eigen/*.cpp)
set_source_files_properties(${eigen_sources} PROPERTIES UNITY_GROUP eigen_unit)
weft_precompile(weft <algorithm> <atomic> <cmath> <functional> <memory> <mutex> <optional> <span>
                <string> <variant> <vector> <fmt/format.h>)
target_compile_features(weft PUBLIC cxx_std_20)
target_include_directories(weft
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE .)
target_link_libraries(weft PRIVATE ${dependencies})
if(EMSCRIPTEN)
  target_link_libraries(weft PUBLIC weft_wasm)
endif()
weft_library(weft)
set_source_files_properties(eager/runtime.cpp PROPERTIES
                            COMPILE_DEFINITIONS WEFT_VERSION="${PROJECT_VERSION}")

# Our vector code needs vectors of a size that is known when it is compiled. SSSE3 adds nothing,
# and of the two fallbacks only the scalar one has a vector type that can be passed on its own.
set(disabled_targets HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)
if(WEFT_SANITIZE STREQUAL thread)
  string(APPEND disabled_targets |HWY_SSE4|HWY_AVX3)  # Its tests run on one target only.
endif()
target_compile_definitions(weft PRIVATE HWY_BROKEN_EMU128=1 "HWY_DISABLED_TARGETS=(${disabled_targets})")
# Blocks hold floats and integers in turn, and no kernel reads errno or the floating-point flags.
target_compile_options(weft PRIVATE -fno-strict-aliasing -fno-math-errno -fno-trapping-math)
# Merging the copies of a small struct into one wide load makes it wait for every earlier store.
target_compile_options(weft PRIVATE -fno-tree-slp-vectorize)
# g++ would clear each Shape with `rep stos`, which is slow to start: a fifth of a small kernel's time.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(weft PRIVATE
    "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release,RelWithDebInfo>>:-mstringop-strategy=libcall>")
endif()

# A format that needs libraries of its own is a target of its own, so that weft::weft stays small.
function(weft_format name)
  file(GLOB own CONFIGURE_DEPENDS formats/${name}/*.cpp)
  if(BUILD_SHARED_LIBS)
    list(APPEND own base/fail.cpp)  # libweft doesn't export it.
  endif()
  add_library(weft_${name} ${own})
  add_library(weft::${name} ALIAS weft_${name})
  weft_unite(weft_${name})
  target_include_directories(weft_${name} PRIVATE .)
  target_link_libraries(weft_${name} PUBLIC weft PRIVATE fmt::fmt ${ARGN})
  set_target_properties(weft_${name} PROPERTIES EXPORT_NAME ${name})
  weft_library(weft_${name})
endfunction()

if(has_models)
  find_path(WEFT_protozero_HEADERS protozero/pbf_reader.hpp REQUIRED)
  if(BUILD_SHARED_LIBS)
    add_library(weft_model INTERFACE)
    target_link_libraries(weft_model INTERFACE weft)
    target_include_directories(weft SYSTEM PRIVATE ${WEFT_protozero_HEADERS})
  else()
    add_library(weft_model ${model_sources})
    weft_unite(weft_model)
    # An importer's code runs once for each node of a plan, so its size counts for more than its speed.
    target_compile_options(weft_model PRIVATE $<$<CONFIG:Release>:-O1>)
    weft_precompile(weft_model <weft/weft.h> <map> <fmt/format.h>)
    target_include_directories(weft_model PRIVATE .)
    target_include_directories(weft_model SYSTEM PRIVATE ${WEFT_protozero_HEADERS})
    target_link_libraries(weft_model PUBLIC weft PRIVATE fmt::fmt
                          $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
  endif()
  add_library(weft::model ALIAS weft_model)
  set_target_properties(weft_model PROPERTIES EXPORT_NAME model)
  if(WEFT_INSTALL)
    weft_pkg_config(weft_model)
  endif()
endif()
if(WEFT_BUILD_IMAGE AND NOT EMSCRIPTEN)
  find_package(PNG REQUIRED)
  find_package(JPEG REQUIRED)
  find_package(GIF 5.2 REQUIRED)
  pkg_check_modules(weft_webp REQUIRED IMPORTED_TARGET libwebpdemux libwebp)
  weft_format(image PNG::PNG JPEG::JPEG GIF::GIF PkgConfig::weft_webp)
endif()
if(WEFT_BUILD_NPZ AND NOT EMSCRIPTEN)
  pkg_check_modules(weft_zip REQUIRED IMPORTED_TARGET libzip>=1.7)
  weft_format(npz PkgConfig::weft_zip)
endif()

# g++ leaves a strip's vectors one after another unless told to interleave them, and then the CPU
# can't see far enough ahead to hide the latency of a long polynomial.
set_source_files_properties(backends/cpu/elementwise/stages.cpp PROPERTIES COMPILE_OPTIONS
                            "$<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release,RelWithDebInfo>>:-fschedule-insns;-fsched-pressure>")

# Vector code has few branches for a fuzzer to explore, and with every check in each of its unrolled
# steps one file takes clang ten minutes. It keeps the checks on its addresses.
if(WEFT_SANITIZE MATCHES fuzzer)
  weft_vector_sources(vector_sources ${sources})
  set_property(SOURCE ${vector_sources} APPEND PROPERTY COMPILE_OPTIONS
               -fno-sanitize=undefined,fuzzer-no-link)
endif()
