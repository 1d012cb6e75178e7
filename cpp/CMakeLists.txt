set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(APPLE)
  set(CMAKE_INSTALL_RPATH "@loader_path")
elseif(NOT WIN32)
  set(CMAKE_INSTALL_RPATH "$ORIGIN")
endif()

function(termwise_configure target)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # The host's directory-wide include paths and flags could bring in its own Eigen or undo the checks for NaN.
  target_include_directories(${target} SYSTEM BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/third_party/eigen)
  if(MSVC)
    # Left off: narrowing conversions (4244, 4267), which the other compilers do not report either, and GCC's
    # unrolling pragmas (4068).
    target_compile_options(${target} PRIVATE /W3 /wd4068 /wd4244 /wd4267 /permissive- /utf-8 /bigobj /EHsc /fp:precise
                                             $<$<BOOL:${TERMWISE_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -fno-fast-math
                                             $<$<BOOL:${TERMWISE_WERROR}>:-Werror>)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC otherwise spends a tenth of its time collecting garbage in a heap of under a gigabyte. The unit is KiB.
    target_compile_options(${target} PRIVATE --param=ggc-min-heapsize=800000)
  endif()
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX _USE_MATH_DEFINES _CRT_SECURE_NO_WARNINGS)
  endif()
  if(MINGW)
    target_compile_options(${target} PRIVATE -Wa,-mbig-obj)
  endif()
  set_target_properties(${target} PROPERTIES DEFINE_SYMBOL TERMWISE_EXPORTS)
  if(TERMWISE_SANITIZE)
    target_compile_options(${target} PUBLIC -fsanitize=${TERMWISE_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${TERMWISE_SANITIZE})
  endif()
endfunction()

function(termwise_configure_variant target variant)
  termwise_configure(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  # Eigen's AVX-512 matrix kernels are slow to compile, draw false warnings, and gain nothing on small systems.
  target_compile_definitions(${target} PRIVATE TERMWISE_VARIANT=${variant} EIGEN_DONT_PARALLELIZE EIGEN_NO_IO
                                               EIGEN_USE_AVX512_GEMM_KERNELS=0
                                               EIGEN_USE_AVX512_TRSM_KERNELS=0)
  # Optimised whatever the host's build type, since Eigen relies on inlining.
  if(MSVC)
    set(flags_avx2 /arch:AVX2)
    set(flags_avx512 /arch:AVX512)
    set(optimise $<$<NOT:$<CONFIG:Debug>>:/O2> $<$<NOT:$<CONFIG:Debug>>:/Ob3>) # Debug's checks forbid optimising
    set(arithmetic $<$<VERSION_GREATER_EQUAL:${MSVC_VERSION},1930>:/fp:contract>)
  else()
    set(flags_avx2 -mavx2 -mfma -mbmi2)
    if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
      # On Windows, GCC spills wide registers to a stack that it has not aligned for them.
      list(APPEND flags_avx2 -Wa,-muse-unaligned-vector-move)
    endif()
    set(flags_avx512 ${flags_avx2} -mavx512f -mavx512dq -mavx512vl -mavx512bw -mprefer-vector-width=512)
    set(optimise -O2 -ftree-vectorize)
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND TERMWISE_TARGETS_X86_64)
      # These passes take a sixth of the build, and gain a fit only one or two percent.
      set(idle schedule-insns2 gcse tree-pre code-hoisting thread-jumps tree-vrp ipa-vrp ipa-bit-cp ipa-icf devirtualize
               partial-inlining rerun-cse-after-loop cse-follow-jumps crossjumping tree-tail-merge lra-remat dse)
      list(TRANSFORM idle PREPEND -fno-)
      list(APPEND optimise ${idle})
    endif()
    list(APPEND optimise $<$<CXX_COMPILER_ID:GNU>:-fpeel-loops>)
    set(arithmetic -ffp-contract=fast -fno-math-errno $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)
  endif()
  target_compile_options(${target} PRIVATE ${flags_${variant}} ${arithmetic})
  if(TERMWISE_SANITIZE)
    target_compile_options(${target} PRIVATE -Og)
  else()
    target_compile_options(${target} PRIVATE ${optimise})
    target_compile_definitions(${target} PRIVATE NDEBUG)
  endif()
endfunction()

set_directory_properties(PROPERTIES INCLUDE_DIRECTORIES "")
# libtermwise is compiled once, for the baseline: the choice of a variant, and the C interface.
file(GLOB shared_sources CONFIGURE_DEPENDS src/runtime/dispatch.cpp src/c_api/*.cpp src/text/*.cpp)
add_library(termwise SHARED ${shared_sources})
add_library(termwise::termwise ALIAS termwise)
termwise_configure(termwise)
target_include_directories(termwise PRIVATE src)
set_target_properties(termwise PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(NOT MSVC)
  target_compile_options(termwise PRIVATE -O1)
endif()
if(MINGW AND TERMWISE_TARGETS_X86_64)
  target_compile_options(termwise PRIVATE -mxsave) # to ask which registers Windows saves
endif()

# Templates compiled for different instruction sets share symbol names, so each variant is a shared library of its own
# that exports nothing but its entry point.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
list(REMOVE_ITEM sources ${shared_sources})
foreach(source ${sources})
  # One unit for each folder, so names in anonymous namespaces need only be unique within their folder.
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set(TERMWISE_UNITY ON CACHE BOOL "Compile each variant in a few large units, which is quicker from scratch")
set(libraries termwise)
foreach(variant ${termwise_variants})
  set(target termwise_${variant})
  add_library(${target}_objects OBJECT ${sources})
  termwise_configure_variant(${target}_objects ${variant})
  set_target_properties(${target}_objects PROPERTIES UNITY_BUILD ${TERMWISE_UNITY} UNITY_BUILD_MODE GROUP)
  target_compile_definitions(${target}_objects PRIVATE TERMWISE_EXPORTS)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER) # a compiler cache does better without
    target_precompile_headers(${target}_objects PRIVATE src/runtime/precompiled.hpp)
    # GCC forgets the pragmas of a precompiled header, among them those of runtime/pack.hpp.
    target_compile_options(${target}_objects PRIVATE
      "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
  endif()
  add_library(${target} SHARED $<TARGET_OBJECTS:${target}_objects>)
  termwise_configure(${target})
  if(APPLE)
    target_link_options(${target} PRIVATE LINKER:-exported_symbol,_termwise_entry_${variant})
  elseif(NOT WIN32) # a DLL exports only what is marked
    target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/src/runtime/exports.map)
  endif()
  target_link_libraries(${target} PRIVATE Threads::Threads)
  target_link_libraries(termwise PRIVATE ${target})
  string(TOUPPER ${variant} upper)
  target_compile_definitions(termwise PRIVATE TERMWISE_HAS_${upper})
  list(APPEND libraries ${target})
endforeach()

if(TERMWISE_PYTHON)
  set(PYBIND11_FINDPYTHON ON)
  find_package(pybind11 CONFIG REQUIRED)
  if(SKBUILD)
    # pip unpacks pybind11 in a new folder for each install. A copy that stays put lets the next one reuse this build.
    list(GET pybind11_INCLUDE_DIRS 0 unpacked)
    file(GLOB_RECURSE headers RELATIVE ${unpacked} ${unpacked}/pybind11/*.h)
    foreach(header ${headers})
      configure_file(${unpacked}/${header} include/${header} COPYONLY)
    endforeach()
    set_target_properties(pybind11::pybind11_headers PROPERTIES
                          INTERFACE_INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/include)
  endif()
  file(GLOB bindings CONFIGURE_DEPENDS bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${bindings})
  termwise_configure(_core)
  set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(NOT MSVC)
    target_compile_options(_core PRIVATE -O1)
  endif()
  target_link_libraries(_core PRIVATE termwise)
  # Python has Windows look beside an extension for its DLLs. Their import libraries stay out of the wheel.
  install(TARGETS _core ${libraries} LIBRARY DESTINATION termwise RUNTIME DESTINATION termwise)
else()
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/termwise)
  write_basic_package_version_file(termwiseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
  install(TARGETS ${libraries} EXPORT termwise)
  install(EXPORT termwise NAMESPACE termwise:: FILE termwiseConfig.cmake DESTINATION ${package_dir})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/termwiseConfigVersion.cmake DESTINATION ${package_dir})
  install(DIRECTORY include/termwise TYPE INCLUDE)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/third_party/eigen TYPE DOC FILES_MATCHING PATTERN "COPYING.*"
          PATTERN "Eigen" EXCLUDE)
endif()
