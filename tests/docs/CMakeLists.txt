headlight_tests(docs headlight::headlight)
add_test(NAME listings COMMAND tests/docs/listings check docs/tutorial.md docs/extending.md docs/from-pytorch.md
         WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
