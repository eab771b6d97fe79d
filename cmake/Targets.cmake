# Our own warnings and sanitizers. Everything is PRIVATE, so that a consumer inherits none of it.
function(headlight_build_settings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF HEADLIGHT_OWN ON)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<BOOL:${HEADLIGHT_WERROR}>:-Werror>)
  # `omp simd` is a hint, which Clang cannot follow in a loop that a sanitizer has instrumented.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang,AppleClang>:-Wno-pass-failed>)
  if(HEADLIGHT_SANITIZE)
    set(sanitizers "$<IF:$<STREQUAL:${HEADLIGHT_SANITIZE},thread>,thread,address$<COMMA>undefined>")
    target_compile_options(${target} PRIVATE -fsanitize=${sanitizers} -fno-sanitize-recover=all)
    target_compile_definitions(${target} PRIVATE HEADLIGHT_SANITIZE)
    target_link_options(${target} PRIVATE -fsanitize=${sanitizers})
  endif()
endfunction()

# Compiles a target's sources as one file, so that headers are parsed and templates instantiated once. Names in
# anonymous namespaces must then differ from file to file.
function(headlight_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${HEADLIGHT_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0
                        UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  # GCC takes an included source for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()

# Lets the archives be linked into a shared library, at no cost to inlining.
function(headlight_position_independent target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE $<$<NOT:$<PLATFORM_ID:Darwin>>:-fno-semantic-interposition>)
endfunction()

# headlight_library(<folder> OPTIMIZE <flag> [USES <folder>...] [PRIVATE <library>...])
#
# Makes headlight_<folder> from the sources under the current folder. Its include path holds one link,
# headlight/<folder>, so a target sees only the folders that it USES and the repository root is never exported.
# OPTIMIZE replaces a release build's -O3, which takes longer to compile and gains nothing outside the kernels.
function(headlight_library folder)
  cmake_parse_arguments(ARG "" "OPTIMIZE" "USES;PRIVATE" ${ARGN})
  set(target headlight_${folder})
  set(include_root "${PROJECT_BINARY_DIR}/include/${folder}")
  file(MAKE_DIRECTORY "${include_root}/headlight")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/headlight/${folder}" SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/autograd/kernels/[^/]*$")
  add_library(${target} STATIC ${sources})
  add_library(headlight::${folder} ALIAS ${target})
  headlight_build_settings(${target})
  headlight_unity_build(${target})
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${ARG_OPTIMIZE}>)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${include_root}>")
  list(TRANSFORM ARG_USES PREPEND headlight_)
  # It is all headers, so an installed copy has no need of it.
  list(TRANSFORM ARG_PRIVATE REPLACE "^nlohmann_json::.*" "$<BUILD_INTERFACE:\\0>")
  target_link_libraries(${target} PUBLIC ${ARG_USES} PRIVATE fmt::fmt ${ARG_PRIVATE})
  target_link_libraries(headlight INTERFACE ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${folder})
  headlight_position_independent(${target})
endfunction()
