# An outside project. It enables only C++, and has data/ and nn/ folders with headers named like Headlight's.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(GIT_URL)
  include(FetchContent)
  FetchContent_Declare(headlight GIT_REPOSITORY "${GIT_URL}" GIT_TAG "${GIT_TAG}")
  FetchContent_MakeAvailable(headlight)
elseif(SOURCE_FOLDER)
  add_subdirectory("${SOURCE_FOLDER}" headlight)
else()
  find_package(headlight 0.1 REQUIRED)
endif()

# Searched last, so that the build fails if Headlight puts its own data/ or nn/ on the include path.
add_compile_options("-idirafter${PROJECT_SOURCE_DIR}")

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE headlight::headlight)

if(TARGET headlight::cli)  # always when installed, and in a subdirectory with HEADLIGHT_BUILD_COMMAND
  add_executable(own_command own_command.cpp)
  target_link_libraries(own_command PRIVATE headlight::cli)
  add_library(own_command_library SHARED own_command.cpp)
  target_link_libraries(own_command_library PRIVATE headlight::cli)
endif()
