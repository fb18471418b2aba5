# A user's project. It fetches Weft if WEFT_URL and WEFT_TAG are set, and otherwise finds it.
cmake_minimum_required(VERSION 3.22)
project(app CXX)
enable_testing()

if(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_TAG})
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft 0.1 REQUIRED COMPONENTS image model)
endif()

add_executable(app app.cpp)
target_link_libraries(app weft::weft weft::image weft::model)
install(TARGETS app)
