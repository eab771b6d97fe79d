# The extension module, and beside it in the build folder a whole package that PYTHONPATH can name.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3.1 CONFIG REQUIRED)

set(package "${CMAKE_CURRENT_BINARY_DIR}/headlight")
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE NB_DOMAIN headlight ${sources})
headlight_build_settings(_core)
headlight_unity_build(_core)
target_compile_options(_core PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(_core PRIVATE headlight::cli fmt::fmt OpenMP::OpenMP_CXX)

# A private, hidden OpenBLAS. A shared one may be NumPy's too, whose threads we would change, and PyTorch's MKL
# would answer to its names.
find_library(headlight_openblas_archive libopenblas.a HINTS ${headlight_openblas_LIBRARY_DIRS} NO_DEFAULT_PATH)
find_library(headlight_fortran libgfortran.so.5)  # for its LAPACK
if(headlight_openblas_archive AND headlight_fortran)
  target_link_libraries(_core PRIVATE headlight_inspect headlight_autograd "${headlight_openblas_archive}"
                        "${headlight_fortran}")
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
endif()

nanobind_add_stub(python_stubs MODULE headlight._core OUTPUT "${package}/_core.pyi"
                  PYTHON_PATH "${CMAKE_CURRENT_BINARY_DIR}" DEPENDS _core)

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/headlight" headlight/*.py headlight/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY "${package}/${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/headlight/${file}" "${package}/${file}" SYMBOLIC)
endforeach()

install(TARGETS _core DESTINATION headlight COMPONENT python EXCLUDE_FROM_ALL)
install(FILES "${package}/_core.pyi" DESTINATION headlight COMPONENT python EXCLUDE_FROM_ALL)
