cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

# weft::weft must raise this to C++20 by itself.
set(CMAKE_CXX_STANDARD 14)

if(WEFT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY ${WEFT_URL} GIT_TAG ${WEFT_TAG})
  FetchContent_MakeAvailable(weft)
else()
  find_package(weft REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE weft::weft)
