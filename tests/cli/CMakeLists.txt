headlight_tests(cli headlight_train)

add_executable(test_lab lab/main.cpp)
headlight_build_settings(test_lab)
target_compile_options(test_lab PRIVATE -O0)
target_link_libraries(test_lab PRIVATE headlight::cli)
set_target_properties(test_lab PROPERTIES OUTPUT_NAME lab)

add_dependencies(test_cli headlight_cli test_lab)
target_compile_definitions(test_cli PRIVATE HEADLIGHT_COMMAND="$<TARGET_FILE:headlight_cli>"
                           HEADLIGHT_LAB="$<TARGET_FILE:test_lab>")
if(HEADLIGHT_HAS_MPI)
  add_dependencies(test_cli train_own_parts)
  target_compile_definitions(test_cli PRIVATE HEADLIGHT_OWN_PARTS="$<TARGET_FILE:train_own_parts>")
  target_compile_definitions(test_cli PRIVATE HEADLIGHT_MPIRUN="${MPIEXEC_EXECUTABLE}")
endif()
