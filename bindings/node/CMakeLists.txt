# The addon lands in npm/, beside the JavaScript that tsc makes of js/.
find_path(WEFT_NODE_API_INCLUDE node_api.h REQUIRED NO_DEFAULT_PATH
          PATHS ${PROJECT_SOURCE_DIR}/node_modules/node-api-headers/include)
find_package(fmt REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(weft_node MODULE ${sources})
target_compile_definitions(weft_node PRIVATE NAPI_VERSION=8)
target_include_directories(weft_node PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_include_directories(weft_node SYSTEM PRIVATE ${WEFT_NODE_API_INCLUDE})
target_link_libraries(weft_node PRIVATE weft weft::image weft::model fmt::fmt)
set_target_properties(weft_node PROPERTIES
  OUTPUT_NAME weft PREFIX "" SUFFIX .node LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/npm
  CXX_VISIBILITY_PRESET hidden)

if(APPLE)
  target_link_options(weft_node PRIVATE LINKER:-undefined,dynamic_lookup)
else()
  # Node unloads an addon with the last worker that uses it, but the thread pool runs on.
  target_link_options(weft_node PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL
                                        $<$<CONFIG:Release>:LINKER:--strip-all>)
  # The libraries that it needs travel beside it. An RPATH, unlike a RUNPATH, serves theirs too.
  set_target_properties(weft_node PROPERTIES BUILD_RPATH $ORIGIN)
  target_link_options(weft_node PRIVATE LINKER:--disable-new-dtags)
  add_custom_command(TARGET weft_node POST_BUILD VERBATIM COMMAND
    ${CMAKE_COMMAND} -DADDON=$<TARGET_FILE:weft_node> -P ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake)
endif()
