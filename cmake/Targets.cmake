# Our own warnings and sanitizers. Everything is PRIVATE, so that a consumer inherits none of it.
function(headlight_build_settings target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         $<$<BOOL:${HEADLIGHT_WERROR}>:-Werror>)
  if(HEADLIGHT_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_definitions(${target} PRIVATE HEADLIGHT_SANITIZE)
    target_link_options(${target} PRIVATE -fsanitize=address,undefined)
  endif()
endfunction()

# headlight_library(<folder> [USES <folder>...] [PRIVATE <library>...])
#
# Makes headlight_<folder> from the sources under the current folder. Its include path holds one link,
# headlight/<folder>, so a target sees only the folders that it USES and the repository root is never exported.
function(headlight_library folder)
  cmake_parse_arguments(ARG "" "" "USES;PRIVATE" ${ARGN})
  set(target headlight_${folder})
  set(include_root "${PROJECT_BINARY_DIR}/include/${folder}")
  file(MAKE_DIRECTORY "${include_root}/headlight")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${include_root}/headlight/${folder}" SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} STATIC ${sources})
  headlight_build_settings(${target})
  # Time goes to the kernels, which ask for more themselves; -O2 builds the rest sooner.
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O2>)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${include_root}>")
  list(TRANSFORM ARG_USES PREPEND headlight_)
  # It is all headers, so an installed copy has no need of it.
  list(TRANSFORM ARG_PRIVATE REPLACE "^nlohmann_json::.*" "$<BUILD_INTERFACE:\\0>")
  target_link_libraries(${target} PUBLIC ${ARG_USES} PRIVATE fmt::fmt ${ARG_PRIVATE})
  target_link_libraries(headlight INTERFACE ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${folder})
endfunction()
