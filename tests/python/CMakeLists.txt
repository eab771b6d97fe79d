if(HEADLIGHT_BUILD_PYTHON)
  add_test(NAME python COMMAND "${Python_EXECUTABLE}" -X dev -m pytest -q -m "not notebooks" "${CMAKE_CURRENT_SOURCE_DIR}")
  set(environment "PYTHONPATH=${PROJECT_BINARY_DIR}/python" "PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/pycache"
                  "HEADLIGHT_BINARY=$<TARGET_FILE:headlight_cli>")
  set_tests_properties(python PROPERTIES ENVIRONMENT "${environment}")
endif()
