# The target ergo_cargo, which builds the C libraries into ${c_libraries}.

find_program(ERGO_CARGO cargo HINTS "$ENV{CARGO_HOME}/bin" "$ENV{HOME}/.cargo/bin" REQUIRED)

string(REGEX REPLACE "^dev$" debug profile_folder "${ERGO_CARGO_PROFILE}")
list(TRANSFORM ergo_c_files PREPEND "${ERGO_CARGO_TARGET_DIR}/${profile_folder}/" OUTPUT_VARIABLE built)
list(TRANSFORM ergo_c_files PREPEND "${c_libraries}/" OUTPUT_VARIABLE copies)
file(MAKE_DIRECTORY "${c_libraries}")

# It always runs, since only cargo knows what is out of date. The libraries are copied, since a build with other
# features may share the target folder.
add_custom_target(ergo_cargo ALL
  COMMAND "${ERGO_CARGO}" build --locked --package ergo-c "--profile=${ERGO_CARGO_PROFILE}"
    "--target-dir=${ERGO_CARGO_TARGET_DIR}" "--features=$<$<BOOL:${ERGO_INSPECTOR}>:inspector>"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${built} "${c_libraries}"
  BYPRODUCTS ${copies}
  WORKING_DIRECTORY "${c_source}"
  USES_TERMINAL VERBATIM)
