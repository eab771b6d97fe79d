headlight_tests(autograd headlight_autograd)
# These do real arithmetic on the large samples.
set_source_files_properties(plain.cpp evaluate.cpp PROPERTIES COMPILE_OPTIONS -O1)
