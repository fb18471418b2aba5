add_executable(quantize quantize.cpp kmeans.cpp)
target_link_libraries(quantize PRIVATE weft::image)

add_executable(train train.cpp)
target_link_libraries(train PRIVATE weft::weft)
