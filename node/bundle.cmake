# Copies the shared libraries that ADDON needs to its folder, bar those that Node itself needs.
# Debian has no static form of most of them, and the package must run where they are not installed.
cmake_minimum_required(VERSION 3.22)
cmake_path(GET ADDON PARENT_PATH folder)
file(GLOB stale ${folder}/lib*.so*)
if(stale)
  file(REMOVE ${stale})
endif()

file(GET_RUNTIME_DEPENDENCIES MODULES ${ADDON} RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|[a-z]+san)\\.so")
foreach(library IN LISTS libraries)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE ${library} ${folder}/${name})
endforeach()
