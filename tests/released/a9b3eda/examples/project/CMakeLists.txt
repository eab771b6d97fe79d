cmake_minimum_required(VERSION 3.22)
project(my_heads LANGUAGES CXX)
find_package(headlight REQUIRED)

# Each .cpp file in this folder is a program.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE headlight::headlight)
endforeach()
