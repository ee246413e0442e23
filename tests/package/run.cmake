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

file(REMOVE_RECURSE ${scratch})
