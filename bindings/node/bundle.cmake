# Copies the shared libraries that ADDON needs to its folder, bar those that Node itself needs.
# Debian has no static type of most of them, and the package must run where they are not installed.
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
  list(APPEND owned */${name})
endforeach()

# Their licences travel with them, as do those of the headers that are compiled in.
set(licenses ${folder}/licenses)
file(REMOVE_RECURSE ${licenses})
file(MAKE_DIRECTORY ${licenses})
execute_process(COMMAND dpkg-query --search ${owned} */nlohmann/json.hpp */Eigen/Eigen */dlpack/dlpack.h
                OUTPUT_VARIABLE owners RESULT_VARIABLE failed)
string(REGEX MATCHALL "[^\n]+" owners "${owners}")
foreach(line IN LISTS owners)
  # A line reads "libfmt9:amd64: /usr/lib/x86_64-linux-gnu/libfmt.so.9".
  string(REGEX MATCH "^[^:,]+" package ${line})
  cmake_path(GET line STEM library)
  set(notice /usr/share/doc/${package}/copyright)
  if(NOT EXISTS ${notice})
    set(failed TRUE)
    continue()
  endif()
  file(COPY_FILE ${notice} ${licenses}/${library}.txt)
  # Debian's notices only point to the text of a common licence.
  file(READ ${notice} text)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" cited "${text}")
  foreach(license IN LISTS cited)
    cmake_path(GET license FILENAME name)
    file(COPY_FILE ${license} ${licenses}/${name}.txt RESULT ignored)
  endforeach()
endforeach()
if(failed)
  message(WARNING "dpkg doesn't have every bundled library's licence. Add the rest to ${licenses} "
                  "before you pass the package on.")
endif()
