# The library's dependencies under Emscripten. All four are used as headers alone, so the host's
# copies serve. They are linked into a folder of their own, away from the host's C library.
set(headers ${PROJECT_BINARY_DIR}/dependencies)
file(MAKE_DIRECTORY ${headers})
foreach(header hwy/highway.h fmt/core.h nlohmann/json.hpp Eigen/Core)
  cmake_path(GET header PARENT_PATH folder)
  find_path(WEFT_${folder}_HEADERS ${header} PATHS /usr/include /usr/local/include PATH_SUFFIXES eigen3
            NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK ${WEFT_${folder}_HEADERS}/${folder} ${headers}/${folder} SYMBOLIC)
endforeach()

add_library(weft_headers INTERFACE)
target_include_directories(weft_headers SYSTEM INTERFACE ${headers})
# fmt 9's checks at compile time are not valid C++ to a recent clang.
target_compile_definitions(weft_headers INTERFACE FMT_HEADER_ONLY FMT_CONSTEVAL= HWY_COMPILE_ONLY_STATIC)

# What a program must be built with to use the library.
add_library(weft_wasm INTERFACE)
target_compile_options(weft_wasm INTERFACE -msimd128 -fwasm-exceptions)
target_link_options(weft_wasm INTERFACE -fwasm-exceptions -sMIN_WEBGL_VERSION=2 -sMAX_WEBGL_VERSION=2)

set(elsewhere backends/webgl/egl backends/cpu/external formats/dlpack)
set(dependencies weft_headers)
