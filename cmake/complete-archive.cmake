# CPack runs this on each package's files. The archive has no package manager to bring its libraries.
if(CPACK_GENERATOR STREQUAL TGZ)
  file(GLOB binaries ${CPACK_TEMPORARY_DIRECTORY}/bin/* ${CPACK_TEMPORARY_DIRECTORY}/lib/*.so*)
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../tools/bundle-libraries ${CPACK_TEMPORARY_DIRECTORY} ${binaries}
                  COMMAND_ERROR_IS_FATAL ANY)
endif()

# The static C++ library fits only the compiler and the libraries that it was built with, so the zip keeps to C.
if(CPACK_GENERATOR STREQUAL ZIP)
  set(top ${CPACK_TEMPORARY_DIRECTORY})
  file(GLOB for_cpp ${top}/include/weft/* ${top}/lib/cmake ${top}/lib/libweft.a ${top}/lib/weft.lib)
  list(FILTER for_cpp EXCLUDE REGEX "/c_api\\.h$")
  file(REMOVE_RECURSE ${for_cpp})
endif()
