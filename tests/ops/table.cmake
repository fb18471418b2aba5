# The part of the table that needs no tfjs, and so also runs in the browser.
set(table row.cpp agreement.cpp fixture.cpp values_test.cpp derivatives_test.cpp */sampled_rows.cpp)
list(TRANSFORM table PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
file(GLOB table CONFIGURE_DEPENDS ${table})
