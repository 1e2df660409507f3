# What every target needs on Windows.

add_compile_definitions(NOMINMAX _WIN32_WINNT=0x0A00)
# The programs and DLLs lie at the top of the folder, where people look for them, with `share` beside them.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_INSTALL_BINDIR .)
endif()
set(CMAKE_SHARED_LIBRARY_PREFIX "")

if(MSVC)
  add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:/utf-8$<SEMICOLON>/bigobj$<SEMICOLON>/Zc:preprocessor>)
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
  # As much as a thread has on Linux.
  add_link_options(/STACK:8388608)
  return()
endif()

# GCC does not align the stack for AVX on Windows (its bug 54412).
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Wa,-muse-unaligned-vector-move,-mbig-obj>)
add_link_options(-static LINKER:--stack,8388608 LINKER:--gc-sections $<$<CONFIG:Release>:-s>)

# MinGW's own versions of these are slow x87 code, and its `fma` rounds twice. Windows 10's C library has good ones.
set(math_exports "LIBRARY ucrtbase.dll\nEXPORTS\n")
foreach(name acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor fma fmod log log10
             log1p log2 nearbyint pow rint round sin sinh tan tanh trunc)
  string(APPEND math_exports "${name}\n${name}f\n")
endforeach()
file(WRITE ${PROJECT_BINARY_DIR}/generated/math.def "${math_exports}")
execute_process(COMMAND ${CMAKE_DLLTOOL} --input-def math.def --output-lib libweft_math.a
                WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/generated COMMAND_ERROR_IS_FATAL ANY)
set(system_libraries $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated/libweft_math.a>)
# GCC would join a sine and a cosine into a call of MinGW's `sincos`.
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-fno-builtin-sin$<SEMICOLON>-fno-builtin-sinf>)

# The compiler's own libraries are linked in.
foreach(package gcc-mingw-w64-base mingw-w64-common)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION share/doc/weft/licences RENAME ${package}.txt OPTIONAL)
endforeach()
install(FILES /usr/share/common-licenses/GPL-3 DESTINATION share/doc/weft/licences OPTIONAL)
