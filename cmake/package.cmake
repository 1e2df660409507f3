# What `cpack` makes: a Debian package, and an archive that carries the libraries that it needs. For Windows, a zip.

if(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR DEB TGZ)
endif()
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
string(TOLOWER weft-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR} CPACK_PACKAGE_FILE_NAME)
set(CPACK_PACKAGE_CONTACT "The Weft authors")
set(CPACK_PACKAGE_DESCRIPTION "A command line, a studio in the browser, a C++ library and a C API, with MNIST.")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/complete-archive.cmake)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For programs that link the static C++ library.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libcsv-dev, libfmt-dev, libhwy-dev, libjpeg-dev, libpng-dev, libprotobuf-dev, libutf8proc-dev, libzip-dev, zlib1g-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "dataset-fashion-mnist, libclblast1, ocl-icd-libopencl1, openmpi-bin")

include(CPack)
