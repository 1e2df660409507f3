target_link_libraries(warrior_tests PRIVATE WarriorCPU WarriorDML weft_warrior)

add_executable(warrior_bench EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/warrior.cpp)
target_include_directories(warrior_bench PRIVATE .)
target_compile_options(warrior_bench PRIVATE -O3)
target_link_libraries(warrior_bench PRIVATE WarriorCPU WarriorDML)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(warrior_train train.c)
target_link_libraries(warrior_train PRIVATE WarriorCPU m)
add_test(NAME Warrior.TrainsThreeKindsOfNetworkFromC COMMAND warrior_train)

add_executable(reload reload.c)
target_link_libraries(reload PRIVATE ${CMAKE_DL_LIBS})
add_test(NAME Reload.WarriorCPU COMMAND reload $<TARGET_FILE:WarriorCPU> 500)
add_test(NAME Reload.WarriorDML COMMAND reload $<TARGET_FILE:WarriorDML> 50)
set_tests_properties(Reload.WarriorDML PROPERTIES ENVIRONMENT WEFT_DEVICE=opencl)
