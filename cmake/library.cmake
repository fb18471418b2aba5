# Makes a target, once it has its dependencies, one of the libraries that users link. If it is shared,
# it exports what the public headers declare, and nothing else: everything is hidden, and the library
# alone sees each of those headers through a wrapper that makes it visible. So no declaration needs an
# export macro.
function(weft_library target)
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  if(WEFT_INSTALL AND NOT EMSCRIPTEN)
    weft_pkg_config(${target})
  endif()
  if(NOT BUILD_SHARED_LIBS OR EMSCRIPTEN)
    return()
  endif()

  set(wrappers ${PROJECT_BINARY_DIR}/exported)
  file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
       ${PROJECT_SOURCE_DIR}/include/weft/*.h)
  foreach(header IN LISTS headers)
    configure_file(${PROJECT_SOURCE_DIR}/cmake/exported.h.in ${wrappers}/${header} @ONLY)
  endforeach()
  target_include_directories(${target} BEFORE PRIVATE ${wrappers})

  set(map ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${map})
  # The pool's threads outlive a dlclose.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                             LINK_DEPENDS ${map} INSTALL_RPATH $ORIGIN)
endfunction()
