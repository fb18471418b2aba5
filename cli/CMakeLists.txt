find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)

add_executable(weft_cli main.cpp expression.cpp functions.cpp inputs.cpp picture.cpp precision.cpp value.cpp)
target_link_libraries(weft_cli PRIVATE weft::image weft::npz CLI11::CLI11 fmt::fmt)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
