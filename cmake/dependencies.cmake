# The libraries that the layers link. pip installs none of them, so one error names all that are
# missing, and how to get them.
set(missing_packages)

# dubito_dependency(DEBIAN_PACKAGE NAME [find_package's arguments...])
macro(dubito_dependency package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing_packages ${package})
  endif()
endmacro()

# For a library of headers that has no CMake package.
macro(dubito_header_dependency package variable header)
  find_path(${variable} ${header})
  if(NOT ${variable})
    list(APPEND missing_packages ${package})
  endif()
endmacro()

# For one that must also be linked. It becomes the target dubito::NAME.
macro(dubito_library_dependency package name header)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(dubito::${name} UNKNOWN IMPORTED)
    set_target_properties(dubito::${name} PROPERTIES
      IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  else()
    list(APPEND missing_packages ${package})
  endif()
endmacro()

dubito_dependency(libboost-math-dev Boost 1.74 CONFIG)
dubito_dependency(libcli11-dev CLI11)
dubito_dependency(libeigen3-dev Eigen3 NO_MODULE)
dubito_dependency(libexpat1-dev EXPAT)
dubito_dependency(libfmt-dev fmt)
dubito_dependency(libhwy-dev hwy)
dubito_dependency(libjpeg-dev JPEG)
dubito_dependency(libpng-dev PNG)
dubito_dependency(nlohmann-json3-dev nlohmann_json)
dubito_dependency(zlib1g-dev ZLIB)
dubito_library_dependency(libutf8proc-dev utf8proc utf8proc.h)
dubito_header_dependency(libprotozero-dev PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
dubito_header_dependency(libxxhash-dev XXHASH_INCLUDE_DIR xxhash.h)

# Eigen 3.4 refuses any range of versions that takes in Eigen 5.
if(Eigen3_FOUND AND Eigen3_VERSION VERSION_LESS 3.4)
  list(APPEND missing_packages libeigen3-dev)
endif()

if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "dubito needs C++ libraries that were not found. On Debian or Ubuntu:\n"
    "  sudo apt install ${missing_packages}\n"
    "Elsewhere, install the like, and name their folder in CMAKE_PREFIX_PATH if need be.")
endif()
find_package(OpenMP REQUIRED)
find_package(Threads REQUIRED)
