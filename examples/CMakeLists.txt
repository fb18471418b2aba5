add_executable(quantize quantize.cpp kmeans.cpp)
target_link_libraries(quantize PRIVATE weft::image)
