headlight_tests(autograd headlight_autograd)
# These do real arithmetic on the large samples.
set_source_files_properties(plain.cpp evaluate.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(apply_op tools/apply_op.cpp)
headlight_build_settings(apply_op)
target_link_libraries(apply_op PRIVATE headlight_data)
set_target_properties(apply_op PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
