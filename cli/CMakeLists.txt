# headlight::cli is the library behind run_command(), and headlight_cli the command itself.
set(include_root "${PROJECT_BINARY_DIR}/include/cli")
file(MAKE_DIRECTORY "${include_root}/headlight")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/headlight/cli" SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main.cpp$")
add_library(headlight_command STATIC ${sources})
add_library(headlight::cli ALIAS headlight_command)
set_target_properties(headlight_command PROPERTIES EXPORT_NAME cli)
headlight_build_settings(headlight_command)
headlight_unity_build(headlight_command)
headlight_position_independent(headlight_command)
# The command only parses and prints, so optimising it would only slow the build.
target_compile_options(headlight_command PRIVATE -O0)
target_include_directories(headlight_command PUBLIC "$<BUILD_INTERFACE:${include_root}>")
target_link_libraries(headlight_command PUBLIC headlight PRIVATE fmt::fmt "$<BUILD_INTERFACE:CLI11::CLI11>")

# A shared library cannot hold this check, so it is a member of its own in the archive, which executables ask for.
set_source_files_properties(address_space.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_link_options(headlight_command INTERFACE
                      "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--undefined=headlight_before_libraries>")
endif()

add_executable(headlight_cli main.cpp)
headlight_build_settings(headlight_cli)
target_link_libraries(headlight_cli PRIVATE headlight::cli)
set_target_properties(headlight_cli PROPERTIES OUTPUT_NAME headlight RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
