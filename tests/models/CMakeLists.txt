headlight_tests(models headlight_models nlohmann_json::nlohmann_json)

add_executable(write_logits tools/write_logits.cpp)
headlight_build_settings(write_logits)
target_link_libraries(write_logits PRIVATE headlight_models)
set_target_properties(write_logits PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
