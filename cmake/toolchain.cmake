# Compiler settings and helpers that every target shares.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang")
  # Options are designated initializers that name only what differs from the defaults.
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
  # Clang blames each caller of std::stable_sort for what libstdc++ 12 uses inside it.
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
  # Position-independent code would otherwise not inline one exported function into another.
  add_compile_options($<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
  # A project that fetches Weft and names no build type would otherwise get unoptimized kernels.
  if(NOT PROJECT_IS_TOP_LEVEL)
    add_compile_options($<$<CONFIG:>:-O2>)
    add_compile_definitions($<$<CONFIG:>:NDEBUG>)
  endif()
endif()

set(system_libraries ${CMAKE_DL_LIBS})
if(WIN32)
  include(cmake/windows.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()

  find_program(CCACHE ccache)
  if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # Paths relative to the checkout let all clones share one cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT WIN32)
  include(CheckLinkerFlag)
  foreach(linker mold lld)
    check_linker_flag(CXX -fuse-ld=${linker} WEFT_HAS_${linker})
    if(WEFT_HAS_${linker})
      add_link_options(-fuse-ld=${linker})
      break()
    endif()
  endforeach()
endif()

# Lists the folders directly under `parent` that hold a C++ source file.
function(weft_source_folders parent result)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/${parent} ${PROJECT_SOURCE_DIR}/${parent}/*/*.cpp)
  list(TRANSFORM names REPLACE "/.*" "")
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Takes the other system's files, NAME_linux.cpp or NAME_windows.cpp, out of the list of sources that is named.
function(weft_keep_own_system list)
  if(WIN32)
    list(FILTER ${list} EXCLUDE REGEX "_linux\\.cpp$")
    # The macros of <windows.h> take ordinary words, so its users are compiled apart.
    set(apart ${${list}})
    list(FILTER apart INCLUDE REGEX "_windows\\.cpp$")
    set_property(SOURCE ${apart} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  else()
    list(FILTER ${list} EXCLUDE REGEX "_windows\\.cpp$")
  endif()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
