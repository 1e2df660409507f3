add_executable(expert expert.c)
set_target_properties(expert PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
                                        C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(expert PRIVATE -pedantic-errors)
target_link_libraries(expert PRIVATE weft::c)

target_link_libraries(abi_tests PRIVATE weft::c)
target_compile_definitions(abi_tests PRIVATE WEFT_SOURCE="${PROJECT_SOURCE_DIR}" WEFT_BUILD="${PROJECT_BINARY_DIR}")
add_dependencies(abi_tests weft_cli predict_from_c expert)

add_executable(prediction_bench EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/prediction.cpp)
target_link_libraries(prediction_bench PRIVATE weft weft_internal weft::c)
