cmake_minimum_required(VERSION 3.21)
project(termwise VERSION 0.3.0 LANGUAGES CXX)

option(TERMWISE_PYTHON "Build the Python extension" OFF)
option(TERMWISE_TESTS "Build the C++ tests" OFF)
option(TERMWISE_NATIVE "Build only for the best instruction set of this machine" OFF)
option(TERMWISE_WERROR "Treat warnings as errors" OFF)
set(TERMWISE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

# The compiler is asked, since its target need not be the processor that it runs on.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #if !defined(__x86_64__) && !(defined(_M_X64) && !defined(_M_ARM64EC))
  #error not x86-64
  #endif
  int main() {}" TERMWISE_TARGETS_X86_64)
if(TERMWISE_TARGETS_X86_64)
  set(default_variants avx2 avx512)
endif()
set(TERMWISE_VARIANTS "${default_variants}" CACHE STRING "Instruction sets to build beside the baseline")

set(termwise_variants baseline ${TERMWISE_VARIANTS})
if(TERMWISE_NATIVE AND TERMWISE_TARGETS_X86_64 AND NOT CMAKE_CROSSCOMPILING)
  include(CheckCXXSourceRuns)
  set(CMAKE_REQUIRED_INCLUDES ${PROJECT_SOURCE_DIR}/cpp/src)
  set(CMAKE_REQUIRED_FLAGS "")
  if(MINGW)
    set(CMAKE_REQUIRED_FLAGS -mxsave)
  endif()
  set(termwise_variants baseline)
  foreach(variant avx2 avx512)
    unset(TERMWISE_RUNS_${variant} CACHE) # machines may share a build folder
    check_cxx_source_runs("#include \"runtime/processor.hpp\"
                           int main() { return !termwise::runs_${variant}(); }" TERMWISE_RUNS_${variant})
    if(TERMWISE_RUNS_${variant})
      set(termwise_variants ${variant})
    endif()
  endforeach()
endif()
message(STATUS "termwise: building for ${termwise_variants}")

if(WIN32 AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin) # a program finds the DLLs that lie beside it
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
add_subdirectory(cpp)

if(TERMWISE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
