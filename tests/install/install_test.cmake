# Installs the build, moves the result, and then builds and runs a program against it.
set(scratch ${build}/tests/installed)
file(REMOVE_RECURSE ${scratch})

macro(run)
  execute_process(COMMAND ${ARGV} OUTPUT_VARIABLE output RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Failed with ${status}: ${ARGV}\n${output}")
  endif()
endmacro()

run(${CMAKE_COMMAND} --install ${build} --prefix ${scratch}/first)
file(RENAME ${scratch}/first ${scratch}/moved)

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${scratch}/consumer -G ${generator}
    -D CMAKE_PREFIX_PATH=${scratch}/moved -D CMAKE_CXX_COMPILER=${compiler} "-DCMAKE_CXX_FLAGS=${flags}")
run(${CMAKE_COMMAND} --build ${scratch}/consumer)
run(${scratch}/consumer/consumer WORKING_DIRECTORY ${scratch})
if(NOT output STREQUAL "54")
  message(FATAL_ERROR "The consumer printed \"${output}\", not 7 + 10 + 15 + 22")
endif()

set(ENV{PKG_CONFIG_PATH} ${scratch}/moved/lib/pkgconfig)
run(pkg-config --cflags --libs weft)
separate_arguments(options UNIX_COMMAND "${flags} ${output}")
run(${compiler} -std=c++20 ${CMAKE_CURRENT_LIST_DIR}/consumer/main.cpp ${options} -o ${scratch}/by_pkg_config)
run(${scratch}/by_pkg_config WORKING_DIRECTORY ${scratch})

if(with_mnist)
  run(${scratch}/moved/bin/weft train --data mnist --epochs 0 --out ${scratch}/untrained.safetensors)
endif()

file(REMOVE_RECURSE ${scratch})
