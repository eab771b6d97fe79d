# What the libraries link. The installed package reads this file too, so it must work where only C++ is enabled.
# Whoever includes it then calls headlight_stop_if_missing().
include("${CMAKE_CURRENT_LIST_DIR}/Missing.cmake")

headlight_find_package(PkgConfig "")
headlight_find_package(OpenMP "" COMPONENTS CXX)
headlight_find_package(fmt 9.1)
headlight_find_package(ZLIB 1.2.11)
find_package(Iconv REQUIRED)  # part of the C library
headlight_find_module(archive libarchive 3.6)
headlight_find_module(hdf5 hdf5 1.10.7)
headlight_find_module(highway libhwy 1.0.3)
headlight_find_module(oniguruma oniguruma 6.9.7)
headlight_find_module(utf8proc libutf8proc 2.6)

# libcsv has neither a pkg-config file nor a CMake package, so its version is read from its header.
function(headlight_find_csv minimum)
  set(version "")
  find_path(headlight_csv_include csv.h)
  find_library(headlight_csv_library csv)
  if(headlight_csv_include)
    file(STRINGS "${headlight_csv_include}/csv.h" version REGEX "^#define CSV_(MAJOR|MINOR|RELEASE) ")
    string(REGEX MATCHALL "[0-9]+" version "${version}")
    list(JOIN version . version)
  endif()
  if(NOT headlight_csv_library OR NOT version VERSION_GREATER_EQUAL minimum)
    headlight_note_missing(libcsv ${minimum} "${version}")
  elseif(NOT TARGET headlight_csv)
    add_library(headlight_csv UNKNOWN IMPORTED)
    set_target_properties(headlight_csv PROPERTIES IMPORTED_LOCATION "${headlight_csv_library}"
                                                   INTERFACE_INCLUDE_DIRECTORIES "${headlight_csv_include}")
  endif()
endfunction()
headlight_find_csv(3.0.3)

# Debian prefers OpenBLAS's pthread build when both are installed, and its threads would compete with ours.
function(headlight_find_openblas)
  set(search_path "$ENV{PKG_CONFIG_PATH}")
  set(ENV{PKG_CONFIG_PATH} "${search_path}:/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp/pkgconfig")
  headlight_find_module(openblas openblas 0.3.20)
  set(ENV{PKG_CONFIG_PATH} "${search_path}")
endfunction()
headlight_find_openblas()
