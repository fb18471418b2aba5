# The page and all that it loads, in one folder.
set(site ${PROJECT_BINARY_DIR}/site)

add_executable(quantize_page module.cpp ../kmeans.cpp)
target_include_directories(quantize_page PRIVATE ..)
target_link_libraries(quantize_page PRIVATE weft embind)
target_link_options(quantize_page PRIVATE --no-entry)
set_target_properties(quantize_page PROPERTIES OUTPUT_NAME weft RUNTIME_OUTPUT_DIRECTORY ${site})

foreach(file index.html page.mjs ../data/cat.png)
  cmake_path(GET file FILENAME name)
  configure_file(${file} ${site}/${name} COPYONLY)
endforeach()
