headlight_tests(data headlight_data nlohmann_json::nlohmann_json PkgConfig::headlight_hdf5 PkgConfig::headlight_archive)

add_executable(print_tokens tools/print_tokens.cpp)
headlight_build_settings(print_tokens)
target_link_libraries(print_tokens PRIVATE headlight_data)
set_target_properties(print_tokens PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
