cmake_minimum_required(VERSION 3.21)
project(ergo VERSION 0.1.0 LANGUAGES CXX)

option(ERGO_BUILD_TESTS "Build the conformance runner and the tests" OFF)
set(ERGO_PROTO_DIR "${PROJECT_SOURCE_DIR}/../../proto" CACHE PATH "The folder that holds ergo/v1/arbiter.proto")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
if(NOT CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_package(Threads REQUIRED)
# gRPC finds the protobuf that it was built with.
find_package(gRPC CONFIG REQUIRED)
if(NOT TARGET protobuf::protoc)
  find_package(Protobuf REQUIRED)
endif()

# Lite messages build faster, and register nothing in protobuf's process-wide pool.
set(generated "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(
  OUTPUT "${generated}/ergo/v1/arbiter.pb.cc" "${generated}/ergo/v1/arbiter.pb.h"
  COMMAND protobuf::protoc "--cpp_out=lite:${generated}" "--proto_path=${ERGO_PROTO_DIR}" ergo/v1/arbiter.proto
  DEPENDS "${ERGO_PROTO_DIR}/ergo/v1/arbiter.proto"
  VERBATIM)

add_library(ergo_client STATIC
  "${generated}/ergo/v1/arbiter.pb.cc"
  src/client.cpp
  src/connector.cpp
  src/courier.cpp
  src/crowd.cpp
  src/errors.cpp
  src/link.cpp
  src/outbox.cpp
  src/plan_files.cpp
  src/senses.cpp
  src/transport.cpp
  src/wire.cpp
  src/world.cpp
  src/world_state.cpp)
add_library(ergo::client ALIAS ergo_client)
# Position-independent, since an engine's modules are shared libraries.
set_target_properties(ergo_client PROPERTIES EXPORT_NAME client POSITION_INDEPENDENT_CODE ON)
target_compile_features(ergo_client PUBLIC cxx_std_17)
target_compile_options(ergo_client PRIVATE $<$<NOT:$<BOOL:${MSVC}>>:-fno-exceptions>)
target_compile_definitions(ergo_client PRIVATE $<$<PLATFORM_ID:Windows>:NOMINMAX>)
target_include_directories(ergo_client PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_include_directories(ergo_client SYSTEM PRIVATE "${generated}")
target_link_libraries(ergo_client PRIVATE gRPC::grpc++ protobuf::libprotobuf Threads::Threads)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/ergo")
write_basic_package_version_file(ergoConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS ergo_client EXPORT ergoTargets)
install(DIRECTORY include/ergo TYPE INCLUDE)
install(EXPORT ergoTargets NAMESPACE ergo:: DESTINATION "${package_dir}")
install(FILES cmake/ergoConfig.cmake "${PROJECT_BINARY_DIR}/ergoConfigVersion.cmake" DESTINATION "${package_dir}")

if(ERGO_BUILD_TESTS)
  foreach(program conformance client_test)
    add_executable(${program} tests/${program}.cpp)
    target_link_libraries(${program} PRIVATE ergo::client)
  endforeach()
endif()
