cmake_minimum_required(VERSION 3.22)
project(embed LANGUAGES CXX)

# An installed copy if there is one, and else the source around this folder.
find_package(termwise CONFIG QUIET)
if(NOT termwise_FOUND)
  add_subdirectory(../.. termwise)
endif()

add_executable(embed main.cpp)
target_link_libraries(embed PRIVATE termwise::termwise)
