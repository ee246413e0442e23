# Parquet is optional, and only the module dubito_parquet links Apache Arrow. It is loaded when such
# a file is read or written. Arrow may be the system's, or the one in Apache's wheel of pyarrow,
# which ./dev unpacks in build/arrow and pip puts on the prefix path.
set(arrow_version 2700)
set(arrow_places HINTS ${PROJECT_SOURCE_DIR}/build/arrow PATH_SUFFIXES pyarrow pyarrow/include)
find_path(ARROW_INCLUDE_DIR parquet/arrow/reader.h ${arrow_places})
find_library(ARROW_LIBRARY NAMES libarrow.so.${arrow_version} arrow ${arrow_places})
find_library(PARQUET_LIBRARY NAMES libparquet.so.${arrow_version} parquet ${arrow_places})
if(CMAKE_CROSSCOMPILING OR NOT ARROW_INCLUDE_DIR OR NOT ARROW_LIBRARY OR NOT PARQUET_LIBRARY)
  return()
endif()

add_library(dubito_parquet MODULE src/readers/typed/parquet_module.cc)
target_include_directories(dubito_parquet PRIVATE src)
target_include_directories(dubito_parquet SYSTEM PRIVATE ${ARROW_INCLUDE_DIR})
target_compile_features(dubito_parquet PRIVATE cxx_std_20)
target_compile_options(dubito_parquet PRIVATE ${dubito_warnings} -Os)
target_link_libraries(dubito_parquet PRIVATE ${PARQUET_LIBRARY} ${ARROW_LIBRARY})
set_target_properties(dubito_parquet PROPERTIES
  OUTPUT_NAME dubito-parquet-${PROJECT_VERSION}
  PREFIX ""
  CXX_VISIBILITY_PRESET hidden
  INSTALL_RPATH $ORIGIN
  INSTALL_RPATH_USE_LINK_PATH OFF)
add_dependencies(dubito_readers dubito_parquet)

set(parquet_place DESTINATION ${CMAKE_INSTALL_LIBDIR}/dubito)
if(SKBUILD)
  set(parquet_place DESTINATION dubito COMPONENT python)
endif()
install(TARGETS dubito_parquet LIBRARY ${parquet_place})
# No loader would find the wheel's libraries, so they go with the module.
if(ARROW_LIBRARY MATCHES "/pyarrow/")
  install(FILES ${ARROW_LIBRARY} ${PARQUET_LIBRARY} ${parquet_place})
endif()
