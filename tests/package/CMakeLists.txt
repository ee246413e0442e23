# A user's project. run.cmake copies it out of the tree and builds it against an installed dubito.
cmake_minimum_required(VERSION 3.20)
project(consumer LANGUAGES CXX)

find_package(dubito 0.1 REQUIRED)

foreach(property COMPILE_OPTIONS COMPILE_DEFINITIONS LINK_LIBRARIES LINK_OPTIONS)
  get_target_property(leaked dubito::dubito INTERFACE_${property})
  if(leaked)
    message(FATAL_ERROR "dubito::dubito imposes ${property} on its users: ${leaked}")
  endif()
endforeach()

add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE dubito::dubito)
