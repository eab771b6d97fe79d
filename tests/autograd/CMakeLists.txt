# The op table is a library of its own, since bench_ops times its rows.
add_library(op_table STATIC op_table.cpp plain.cpp)
headlight_build_settings(op_table)
target_compile_options(op_table PRIVATE -O0)
target_include_directories(op_table PUBLIC ..)
target_link_libraries(op_table PUBLIC headlight_autograd)

headlight_tests(autograd op_table)
get_target_property(sources test_autograd SOURCES)
list(FILTER sources EXCLUDE REGEX "/(op_table|plain)\\.cpp$")
set_target_properties(test_autograd PROPERTIES SOURCES "${sources}")
# These do real arithmetic on the large samples.
set_source_files_properties(plain.cpp evaluate.cpp PROPERTIES COMPILE_OPTIONS -O1)

add_executable(apply_op tools/apply_op.cpp)
headlight_build_settings(apply_op)
target_link_libraries(apply_op PRIVATE headlight_data)
set_target_properties(apply_op PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
