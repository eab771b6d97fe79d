# Builds the programs that were recorded in RELEASE, as a user's project would, against an installed Headlight.
cmake_minimum_required(VERSION 3.22)
project(released LANGUAGES CXX)
find_package(headlight 0.1 REQUIRED)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# A shared library, so that a declared function must still be defined, and the archives must link into one.
file(GLOB_RECURSE uses "${RELEASE}/headers/*.cpp")
add_library(uses SHARED ${uses})
target_link_libraries(uses PRIVATE headlight::autograd headlight::nn headlight::optim headlight::data
                                   headlight::inspect headlight::train)
target_link_options(uses PRIVATE LINKER:--no-undefined)
target_precompile_headers(uses PRIVATE <algorithm> <array> <filesystem> <functional> <map> <memory> <optional> <span>
                          <string> <vector>)
set_target_properties(uses PROPERTIES DEFINE_SYMBOL "")

file(GLOB examples "${RELEASE}/examples/*.cpp")
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  add_library(${name}_object OBJECT ${source})
  target_link_libraries(${name}_object PUBLIC headlight::headlight)
  target_precompile_headers(${name}_object REUSE_FROM uses)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${name}_object)
endforeach()
