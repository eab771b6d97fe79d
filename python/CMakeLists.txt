# The extension module, and beside it in the build folder a whole package that PYTHONPATH can name.
option(HEADLIGHT_PYTHON_WHEEL "Link as python/wheel needs: libarchive statically too" OFF)

execute_process(COMMAND "${Python_EXECUTABLE}" -c "import nanobind, numpy; print(nanobind.cmake_dir())"
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT nanobind_DIR)
  message(FATAL_ERROR "The Python package needs nanobind and NumPy. Run:\n"
                      "  ${Python_EXECUTABLE} -m pip install nanobind numpy\n")
endif()
find_package(nanobind 3.1 CONFIG REQUIRED)

set(package "${CMAKE_CURRENT_BINARY_DIR}/headlight")
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN headlight ${sources})
headlight_build_settings(_core)
headlight_unity_build(_core)
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(_core PRIVATE headlight::cli fmt::fmt OpenMP::OpenMP_CXX)
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL,--as-needed>)

# link_privately(<library> [<what its archive needs>...])
#
# Gives the extension, and no other target, the archive in place of the shared library. Merely adding the archive
# would leave it to the link order which of the two supplies a name.
function(link_privately name)
  find_library(headlight_${name}_archive lib${name}.a HINTS ${headlight_${name}_LIBRARY_DIRS} ${headlight_${name}_LIBDIR}
               NO_DEFAULT_PATH)
  set(private "${headlight_${name}_archive}")
  foreach(need IN LISTS ARGN)
    find_library(headlight_${need} ${need})
    list(APPEND private "${headlight_${need}}")
  endforeach()
  if(NOT private MATCHES NOTFOUND)
    get_target_property(shared PkgConfig::headlight_${name} INTERFACE_LINK_LIBRARIES)
    set_property(TARGET PkgConfig::headlight_${name} PROPERTY INTERFACE_LINK_LIBRARIES
                 "$<IF:$<STREQUAL:$<TARGET_PROPERTY:NAME>,_core>,${private},${shared}>")
  elseif(HEADLIGHT_PYTHON_WHEEL)
    message(FATAL_ERROR "A wheel needs lib${name}.a and ${ARGN}, but the search gave ${private}")
  else()
    message(WARNING "lib${name}.a or ${ARGN} is missing, so the Python package will share ${name} with any other "
                    "package that loads it")
  endif()
endfunction()

# A shared OpenBLAS may be NumPy's too, whose threads we would change, and PyTorch's MKL would answer to its names.
link_privately(openblas libgfortran.so.5)
if(HEADLIGHT_PYTHON_WHEEL)
  # The shared one brings 30 MB of ICU, for formats that we never read. HDF5's archive is not position-independent.
  link_privately(archive libbz2.so.1 liblz4.so.1 liblzma.so.5 libzstd.so.1 z)
endif()

nanobind_add_stub(python_stubs MODULE headlight._core OUTPUT "${package}/_core.pyi"
                  PYTHON_PATH "${CMAKE_CURRENT_BINARY_DIR}" DEPENDS _core)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/headlight" headlight/*.py headlight/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY "${package}/${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/headlight/${file}" "${package}/${file}" SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _core DESTINATION headlight)
  install(FILES "${package}/_core.pyi" DESTINATION headlight)
endif()
