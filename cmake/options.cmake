# Compiler settings for every target in this project. None of them reaches a user's targets.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(
  -Wall -Wextra -Wno-missing-field-initializers
  # A multiply and an add must round twice wherever they stand, or fusion would change results.
  -ffp-contract=off
  # Position-independent code may still inline, and call directly, its own functions.
  $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>
  # g++ 12 warns falsely inside its own std::string and std::variant.
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-restrict;-Wno-maybe-uninitialized>")

if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=${WEFT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${WEFT_SANITIZE})
endif()

if(EMSCRIPTEN)
  add_link_options(-sSTACK_SIZE=1MB -sALLOW_MEMORY_GROWTH -sEXPORT_ES6 -sENVIRONMENT=web,worker)
  set(CMAKE_EXECUTABLE_SUFFIX .mjs)
endif()
