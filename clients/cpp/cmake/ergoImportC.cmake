# Cargo's two libraries as targets, in the build and once installed.

find_package(Threads REQUIRED)

set(ergo_c_static "${CMAKE_STATIC_LIBRARY_PREFIX}ergo_c${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(ergo_c_shared "${CMAKE_SHARED_LIBRARY_PREFIX}ergo_c${CMAKE_SHARED_LIBRARY_SUFFIX}")
set(ergo_c_files "${ergo_c_static}" "${ergo_c_shared}")
if(WIN32)
  set(ergo_c_imports "${ergo_c_shared}${CMAKE_STATIC_LIBRARY_SUFFIX}")
  list(APPEND ergo_c_files "${ergo_c_imports}")
endif()

# Any further arguments go to add_library.
function(ergo_import_c libraries headers)
  add_library(ergo::c STATIC IMPORTED ${ARGN})
  set_target_properties(ergo::c PROPERTIES
    IMPORTED_LOCATION "${libraries}/${ergo_c_static}" INTERFACE_INCLUDE_DIRECTORIES "${headers}")

  # Cargo gives it no soname, so linking by path would record that path in the game.
  add_library(ergo::c_shared SHARED IMPORTED ${ARGN})
  set_target_properties(ergo::c_shared PROPERTIES
    IMPORTED_LOCATION "${libraries}/${ergo_c_shared}" INTERFACE_INCLUDE_DIRECTORIES "${headers}" IMPORTED_NO_SONAME ON)

  # What Rust's standard library and TLS need of the system.
  if(WIN32)
    set_target_properties(ergo::c_shared PROPERTIES IMPORTED_IMPLIB "${libraries}/${ergo_c_imports}")
    target_link_libraries(ergo::c INTERFACE advapi32 bcrypt crypt32 dbghelp ncrypt ntdll secur32 userenv ws2_32)
  elseif(APPLE)
    target_link_libraries(ergo::c INTERFACE "-framework CoreFoundation" "-framework Security" iconv)
  else()
    target_link_libraries(ergo::c INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
  endif()
endfunction()
