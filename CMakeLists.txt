cmake_minimum_required(VERSION 3.21)
project(termwise VERSION 0.1.0 LANGUAGES CXX)

option(TERMWISE_PYTHON "Build the Python extension" OFF)
option(TERMWISE_TESTS "Build the C++ tests" OFF)
option(TERMWISE_WERROR "Treat warnings as errors" OFF)
set(TERMWISE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT CMAKE_OSX_ARCHITECTURES MATCHES "arm")
  set(default_variants avx2 avx512)
endif()
set(TERMWISE_VARIANTS "${default_variants}" CACHE STRING "Instruction sets to build beside the baseline")

include(GNUInstallDirs)
find_package(Threads REQUIRED)
add_subdirectory(cpp)

if(TERMWISE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
