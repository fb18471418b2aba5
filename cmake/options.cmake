# Compiler settings for every target in this project. None of them reaches a user's targets.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

if(NOT PROJECT_IS_TOP_LEVEL)
  # The enclosing project's flags reach us, and NaN and infinity must survive them.
  add_compile_options(-fno-fast-math)
endif()
add_compile_options(
  -Wall -Wextra -Wno-missing-field-initializers
  # A multiply and an add must round twice wherever they stand, or fusion would change results.
  -ffp-contract=off
  # Position-independent code may still inline, and call directly, its own functions.
  $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>
  # g++ 12 warns falsely inside its own std::string and std::variant.
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")

# Picks out the files that Highway compiles for several targets, by having each include itself.
function(weft_vector_sources result)
  set(found)
  foreach(source ${ARGN})
    get_source_file_property(is_generated ${source} GENERATED)
    if(is_generated)
      continue()
    endif()
    file(STRINGS ${source} includes_itself REGEX foreach_target)
    if(includes_itself)
      list(APPEND found ${source})
    endif()
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Under CMAKE_UNITY_BUILD, which the presets use to parse the standard library a few times rather than
# hundreds, a target's sources are compiled as one file for each layer or backend.
function(weft_unite target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  weft_vector_sources(apart ${sources})
  list(REMOVE_ITEM sources ${apart})
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE path)
    string(REGEX MATCH "^(backends/cpu/|backends/|formats/(onnx|tfjs)/|runtime/)?[^/]+/" layer ${path})
    string(MAKE_C_IDENTIFIER "${layer}unit" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Any other build parses these headers once for the target. An enclosing project is spared that,
# since it may have a compiler cache, which precompiled headers defeat.
function(weft_precompile target)
  if(CMAKE_UNITY_BUILD OR NOT PROJECT_IS_TOP_LEVEL)
    return()
  endif()
  target_precompile_headers(${target} PRIVATE ${ARGN})
  get_target_property(sources ${target} SOURCES)
  weft_vector_sources(apart ${sources})
  set_property(SOURCE ${apart} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
endif()

if(EMSCRIPTEN)
  add_link_options(-sSTACK_SIZE=1MB -sALLOW_MEMORY_GROWTH -sEXPORT_ES6 -sENVIRONMENT=web,worker)
  set(CMAKE_EXECUTABLE_SUFFIX .mjs)
endif()
