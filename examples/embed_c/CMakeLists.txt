cmake_minimum_required(VERSION 3.22)
project(embed_c LANGUAGES C)

# An installed copy if there is one, and else the source around this folder.
find_package(termwise CONFIG QUIET)
if(NOT termwise_FOUND)
  enable_language(CXX)
  add_subdirectory(../.. termwise)
endif()

add_executable(embed_c main.c)
target_link_libraries(embed_c PRIVATE termwise::termwise)
