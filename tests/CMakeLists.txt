find_package(GTest CONFIG QUIET)
if(NOT TARGET GTest::gmock_main)
  message(STATUS "Leaving out the tests: they need GoogleTest and GoogleMock, which `make test` installs")
  return()
endif()

include(GoogleTest)

set(kernel_folder ${CMAKE_CURRENT_BINARY_DIR}/kernels)

file(GLOB exchange_sources exchange/*.cpp)
weft_use_onnx_messages(${exchange_sources})

# Each folder becomes one program, such as `io_tests`.
weft_source_folders(tests test_folders)
foreach(folder IN LISTS test_folders)
  set(target ${folder}_tests)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(source IN LISTS sources)
    # Its names would clash with those that the next source in a unit includes.
    file(STRINGS ${source} directives REGEX "^using namespace")
    if(directives)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  weft_units(sources ${sources})
  add_executable(${target} ${sources})
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(${target} PRIVATE .)
  target_compile_definitions(${target} PRIVATE WEFT_PROGRAM="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/weft")
  # Optimizing assertions takes longer than running them.
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE weft weft_internal GTest::gmock_main)
  # Tests leave the kernels that they print in one folder, and those in `printed` come last and compile them all.
  set(order)
  if(folder STREQUAL printed)
    set(order FIXTURES_CLEANUP kernels)
  elseif(folder MATCHES "^(cli|gpu)$")
    set(order FIXTURES_REQUIRED kernels)
  endif()
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       PROPERTIES LABELS ${folder} TIMEOUT 900 ENVIRONMENT WEFT_PRINT_KERNELS=${kernel_folder} ${order})
endforeach()

add_test(NAME PrintedKernels.StartAfresh COMMAND ${CMAKE_COMMAND} -E rm -rf ${kernel_folder})
set_tests_properties(PrintedKernels.StartAfresh PROPERTIES FIXTURES_SETUP kernels)

find_program(OCLGRIND oclgrind)
if(OCLGRIND)
  add_test(NAME Oclgrind.FindsNoRaceAndNoAccessOutOfRange
           COMMAND ${OCLGRIND} --check-api --data-races --uniform-writes $<TARGET_FILE:gpu_tests> --gtest_filter=Small*)
  # It prints what it finds, but leaves the exit status alone.
  set_tests_properties(Oclgrind.FindsNoRaceAndNoAccessOutOfRange PROPERTIES LABELS gpu TIMEOUT 900
                       ENVIRONMENT WEFT_TEST_DEVICES=opencl:0 FAIL_REGULAR_EXPRESSION "Kernel: |Oclgrind - |OCLGRIND FATAL")
endif()

add_test(NAME Layering.RefusesEachKindOfBadInclude COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/tools/test_layering.py)

add_subdirectory(abi)
add_subdirectory(cuda)
add_subdirectory(warrior)

target_compile_definitions(header_tests PRIVATE WEFT_COMPILER="${CMAKE_CXX_COMPILER}")

if(TARGET learn_image)
  add_dependencies(examples_tests learn_image)
  target_compile_definitions(examples_tests PRIVATE LEARN_IMAGE_PROGRAM="$<TARGET_FILE:learn_image>")
endif()

target_compile_definitions(cli_tests PRIVATE WEFT_SOURCE="${PROJECT_SOURCE_DIR}")

if(TARGET cli_tests AND TARGET weft_cli)
  add_dependencies(cli_tests weft_product)
  add_dependencies(exchange_tests weft_cli)
  add_dependencies(header_tests weft_cli)
endif()

add_dependencies(project_tests weft_product)
target_compile_definitions(project_tests PRIVATE CMAKE_PROGRAM="${CMAKE_COMMAND}" WEFT_BUILD="${PROJECT_BINARY_DIR}"
                           COMPILER="${CMAKE_CXX_COMPILER}" COMPILER_FLAGS="${CMAKE_CXX_FLAGS}")

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  set_property(TARGET abi_tests cli_tests studio_server_tests APPEND PROPERTY COMPILE_DEFINITIONS WEFT_SANITIZED)
endif()

target_link_libraries(studio_server_tests PRIVATE PkgConfig::httplib)
add_dependencies(studio_server_tests weft_product)

add_test(NAME Install.GivesAPackageThatWorksWhereverItIsMoved
         COMMAND ${CMAKE_COMMAND} -D build=${PROJECT_BINARY_DIR} -D generator=${CMAKE_GENERATOR}
                 -D compiler=${CMAKE_CXX_COMPILER} "-Dflags=${CMAKE_CXX_FLAGS}" -D with_mnist=${WEFT_MNIST}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/install/install_test.cmake)

add_test(NAME Guarantees.NameTestsThatExist COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-guarantees)

# The manual's own compile commands name no sanitizer, so they could not link such a build.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  add_test(NAME Manual.RunsAsWritten COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/check --build ${PROJECT_BINARY_DIR})
  add_test(NAME Manual.ItsCheckFindsEachFault COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/manual/test_check.py)
  set_tests_properties(Manual.ItsCheckFindsEachFault PROPERTIES ENVIRONMENT WEFT_BUILD=${PROJECT_BINARY_DIR})
endif()
