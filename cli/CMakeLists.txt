file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(headlight_cli ${sources})
headlight_build_settings(headlight_cli)
headlight_unity_build(headlight_cli)
# The command only parses and prints, so optimising it would only slow the build.
target_compile_options(headlight_cli PRIVATE -O0)
target_link_libraries(headlight_cli PRIVATE headlight::headlight fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(headlight_cli PROPERTIES OUTPUT_NAME headlight RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
