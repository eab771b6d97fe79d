headlight_tests(autograd headlight_autograd)
# These do real arithmetic on the large samples.
set_source_files_properties(plain.cpp evaluate.cpp PROPERTIES COMPILE_OPTIONS -O1)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_test(NAME slow_blas COMMAND test_autograd "--test-case=*OpenBLAS has fallen back*")
  set_tests_properties(slow_blas PROPERTIES ENVIRONMENT OPENBLAS_CORETYPE=Prescott
                                            PASS_REGULAR_EXPRESSION "test cases: +1 \\| +1 passed")
endif()
