# A program of its own, so that no other test has left memory behind for it to use.
add_executable(weft_limit_tests cache_test.cpp cap_test.cpp files_test.cpp large_test.cpp
                                process_test.cpp)
target_link_libraries(weft_limit_tests PRIVATE weft_test_support weft::image)
target_compile_options(weft_limit_tests PRIVATE -O0)
add_test(NAME limits COMMAND weft_limit_tests --gtest_brief=1)
