target_link_libraries(warrior_tests PRIVATE WarriorCPU WarriorDML weft_warrior weft::c)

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
add_test(NAME Reload.WarriorCPU COMMAND reload $<TARGET_FILE:WarriorCPU> 200)
add_test(NAME Reload.WarriorDML COMMAND reload $<TARGET_FILE:WarriorDML> 20)
set_tests_properties(Reload.WarriorDML PROPERTIES ENVIRONMENT WEFT_DEVICE=opencl)

file(CONFIGURE OUTPUT rows.csv CONTENT "a,b,y\n1,2,0.5\n2,1,1.5\n3,5,0.7\n4,3,2.5\n5,4,3.1\n6,9,0.2\n7,6,4.4\n8,7,5.9\n")
add_test(NAME Reload.MakeModel COMMAND weft_cli train --data rows.csv --target y --epochs 1 --out reloaded.safetensors
                                       --layers "dense:256 relu dropout:0.2 dense:64 relu dense:1")
add_test(NAME Reload.CApi COMMAND reload $<TARGET_FILE:weft_c> 50 reloaded.safetensors)
set_tests_properties(Reload.MakeModel PROPERTIES FIXTURES_SETUP reloaded_model)
set_tests_properties(Reload.CApi PROPERTIES FIXTURES_REQUIRED reloaded_model)

add_test(NAME MetaTrader.ImportsMatchTheExportsAndTheHeaders
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check-imports $<TARGET_FILE_DIR:WarriorCPU>
                 --compiler ${CMAKE_C_COMPILER} --objdump ${CMAKE_OBJDUMP})

# MQL5 is near enough to C++ for its wrapper to be run, once the import blocks and the array parameters are rewritten.
set(wrapper_file ${PROJECT_SOURCE_DIR}/metatrader/Include/Warrior.mqh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${wrapper_file})
file(READ ${wrapper_file} wrapper)
string(REGEX REPLACE "#import.*#import" "" wrapper "${wrapper}")
string(REPLACE "double &data[]" "Array& data" wrapper "${wrapper}")
file(CONFIGURE OUTPUT wrapper.inc CONTENT "@wrapper@" @ONLY)
target_include_directories(warrior_tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
