# WarriorCPU and WarriorDML: one layer over the engine, with a file each for its prefix and its Init.

set(warrior_sources buffers.cpp context.cpp formulas.cpp plans.cpp)
list(TRANSFORM warrior_sources PREPEND ${PROJECT_SOURCE_DIR}/apps/warrior/)
add_library(weft_warrior OBJECT ${warrior_sources})
set_target_properties(weft_warrior PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(weft_warrior PUBLIC apps)
target_link_libraries(weft_warrior PUBLIC weft weft_internal)

foreach(tier CPU DML)
  string(TOLOWER ${tier} file)
  add_library(Warrior${tier} SHARED apps/warrior/${file}.cpp)
  target_compile_definitions(Warrior${tier} PRIVATE WARRIOR_BUILDING)
  target_include_directories(Warrior${tier} INTERFACE apps/warrior)
  target_link_libraries(Warrior${tier} PRIVATE weft_warrior)
  if(WIN32)
    set_target_properties(Warrior${tier} PROPERTIES PREFIX "")
  else()
    # An exported template of the standard library could also keep the library from being unloaded.
    file(CONFIGURE OUTPUT Warrior${tier}.map CONTENT "{ global: ${tier}_*; local: *; };\n")
    target_link_options(Warrior${tier} PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/Warrior${tier}.map
                                               LINKER:--as-needed)
  endif()
  add_dependencies(weft_product Warrior${tier})
  install(TARGETS Warrior${tier})
endforeach()

install(FILES apps/warrior/warrior.h TYPE INCLUDE)
install(DIRECTORY metatrader DESTINATION share/weft)
