# Installs the build in BUILD, then builds and runs the project beside this file, all outside the
# tree. A failure leaves the folder behind to be looked at.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${scratch} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

execute_process(COMMAND mktemp -d OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE
  COMMAND_ERROR_IS_FATAL ANY)
message(STATUS "Working in ${scratch}")

# The prefix is moved, to show that nothing in it depends on where it was put.
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${scratch}/staged)
file(RENAME ${scratch}/staged ${scratch}/prefix)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/ DESTINATION ${scratch}/project)

run(${CMAKE_COMMAND} -S project -B build -G ${GENERATOR} -DCMAKE_CXX_COMPILER=${COMPILER}
  -DCMAKE_PREFIX_PATH=${scratch}/prefix)
run(${CMAKE_COMMAND} --build build)
run(${scratch}/build/consumer)
run(${scratch}/prefix/bin/dubito info line.dubito)

# The C example, built as its first lines say, prints what the command does.
set(libraries ${scratch}/prefix/${LIBDIR})
set(ENV{PKG_CONFIG_PATH} ${libraries}/pkgconfig)
set(ENV{LD_LIBRARY_PATH} ${libraries})
file(COPY ${CMAKE_CURRENT_LIST_DIR}/../../examples/serve.c DESTINATION ${scratch})
run(sh -c "cc -std=c99 -Wall -Wextra -pedantic -Werror serve.c \
  $(pkg-config --cflags --libs dubito-runtime) -o serve")
file(WRITE ${scratch}/new.csv "area,place\n120,town\n")
file(WRITE ${scratch}/houses.csv "area,place,price\n")
foreach(area RANGE 50 150 7)
  file(APPEND ${scratch}/houses.csv "${area},town,2${area}\n${area},country,1${area}.5\n")
endforeach()
run(prefix/bin/dubito fit houses.csv --target price --steps 100 -o houses.dubito --quiet)
run(prefix/bin/dubito predict houses.dubito new.csv -o predicted.csv)
run(sh -c "./serve houses.dubito 120 town | cut -d ' ' -f 2 | paste -sd , > served.csv")
run(sh -c "tail -n 1 predicted.csv | cmp - served.csv")

# The program finds its MPI module from where it now is. Spoilt, that is named but never run.
if(MODULE)
  if(NOT EXISTS ${libraries}/dubito/${MODULE})
    message(FATAL_ERROR "${MODULE} is not installed.")
  endif()
  file(WRITE ${libraries}/dubito/${MODULE} "")
  execute_process(COMMAND ${CMAKE_COMMAND} -E env PMI_SIZE=2 ${scratch}/prefix/bin/dubito fit
    ERROR_VARIABLE said)
  if(NOT said MATCHES "cannot load MPI: .*${MODULE}")
    message(FATAL_ERROR "The installed program does not find its MPI module: ${said}")
  endif()
endif()

# The runtime is small, and shows and needs nothing more than it should.
run(strip -o stripped.so ${libraries}/libdubito-runtime.so)
file(SIZE ${scratch}/stripped.so size)
execute_process(COMMAND readelf --wide --dynamic --dyn-syms ${scratch}/stripped.so
  OUTPUT_VARIABLE facts COMMAND_ERROR_IS_FATAL ANY)
if(size GREATER 5000000 OR facts MATCHES "\\[lib(mpi|protobuf|python|expat)|_ZN6dubito")
  message(FATAL_ERROR "The runtime takes ${size} bytes, and has ${CMAKE_MATCH_0}")
endif()

file(REMOVE_RECURSE ${scratch})
