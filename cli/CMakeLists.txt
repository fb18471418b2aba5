find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(weft_cli ${sources})
target_include_directories(weft_cli PRIVATE .)
target_link_libraries(weft_cli PRIVATE weft::image weft::model weft::npz CLI11::CLI11 fmt::fmt
                                       nlohmann_json::nlohmann_json)
set_target_properties(weft_cli PROPERTIES OUTPUT_NAME weft RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                          UNITY_BUILD_BATCH_SIZE 0)
