add_executable(portrait portrait.cpp)
target_link_libraries(portrait PRIVATE weft::image weft::model)

add_executable(quantize quantize.cpp kmeans.cpp)
target_link_libraries(quantize PRIVATE weft::image)

add_executable(train train.cpp)
target_link_libraries(train PRIVATE weft::weft)

add_executable(fine_tune fine_tune.cpp)
target_link_libraries(fine_tune PRIVATE weft::model weft::npz)

add_executable(gpt gpt.cpp)
target_link_libraries(gpt PRIVATE weft::weft)
