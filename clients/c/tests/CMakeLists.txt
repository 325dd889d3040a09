# Built by ../../cpp, with ERGO_BUILD_TESTS.
add_executable(abi_test abi_test.c)
set_target_properties(abi_test PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
target_link_libraries(abi_test PRIVATE ergo::c)
