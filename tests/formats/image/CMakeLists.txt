set(samples ${CMAKE_CURRENT_BINARY_DIR}/samples)
add_executable(weft_codec_tests codecs_test.cpp)
target_link_libraries(weft_codec_tests PRIVATE weft_test_support weft::image)
target_compile_definitions(weft_codec_tests PRIVATE WEFT_SAMPLES="${samples}")

add_test(NAME codec-samples
         COMMAND ${WEFT_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/samples.py ${samples})
add_test(NAME codecs COMMAND weft_codec_tests --gtest_brief=1)
set_tests_properties(codec-samples PROPERTIES FIXTURES_SETUP codec-samples)
set_tests_properties(codecs PROPERTIES FIXTURES_REQUIRED codec-samples)
