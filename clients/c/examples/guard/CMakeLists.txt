cmake_minimum_required(VERSION 3.21)
project(guard LANGUAGES C)

find_package(ergo REQUIRED)

add_executable(guard guard.c)
target_link_libraries(guard PRIVATE ergo::c_shared)
