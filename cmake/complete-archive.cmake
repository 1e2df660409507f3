# CPack runs this on each package's files. The archive has no package manager to bring its libraries.
if(CPACK_GENERATOR STREQUAL TGZ)
  file(GLOB binaries ${CPACK_TEMPORARY_DIRECTORY}/bin/* ${CPACK_TEMPORARY_DIRECTORY}/lib/*.so*)
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/../tools/bundle-libraries ${CPACK_TEMPORARY_DIRECTORY} ${binaries}
                  COMMAND_ERROR_IS_FATAL ANY)
endif()
