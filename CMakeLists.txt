cmake_minimum_required(VERSION 3.22)
project(weft VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "TensorFlow.js's engine in C++20")

option(WEFT_BUILD_IMAGE "Build weft::image, which reads PNG and JPEG" ON)
option(WEFT_BUILD_TOOLS "Build the weft command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_TESTS "Build the tests" OFF)
option(WEFT_BUILD_BENCH "Build the benchmarks" OFF)
set(WEFT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/options.cmake)

add_subdirectory(src)
if(WEFT_BUILD_TOOLS)
  add_subdirectory(cli)
  add_subdirectory(examples)
endif()
if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEFT_BUILD_BENCH)
  add_subdirectory(bench)
endif()

include(cmake/install.cmake)
