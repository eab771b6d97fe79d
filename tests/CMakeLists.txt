add_library(test_main OBJECT support/main.cpp)
headlight_build_settings(test_main)
target_link_libraries(test_main PUBLIC doctest::doctest fmt::fmt)
target_include_directories(test_main PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           HEADLIGHT_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
# Tests spend their time in the library, so optimising them would only slow the build.
target_compile_options(test_main PUBLIC -O0)

# headlight_tests(<folder> <library>...): the doctest program test_<folder>, from tests/<folder>/*.cpp.
function(headlight_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*.cpp")
  add_executable(test_${folder} ${sources})
  headlight_build_settings(test_${folder})
  headlight_unity_build(test_${folder})
  target_link_libraries(test_${folder} PRIVATE test_main ${ARGN})
  set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  add_test(NAME ${folder} COMMAND test_${folder} $<$<BOOL:${HEADLIGHT_SANITIZE}>:--test-suite-exclude=slow>
           COMMAND_EXPAND_LISTS)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
