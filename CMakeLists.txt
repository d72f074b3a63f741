cmake_minimum_required(VERSION 4.4)
project(quotasim VERSION 0.3.1 LANGUAGES CXX
        DESCRIPTION "Conformance harness for quota failover in LLM relays and chat agents")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "quotasim needs GCC 16 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
option(QUOTASIM_PROGRAMS "Build quotasim and recoveryd, and not only the libraries" ${PROJECT_IS_TOP_LEVEL})
option(QUOTASIM_TESTS "Build the tests" OFF)
option(QUOTASIM_BENCHMARKS "Build the benchmarks" OFF)
option(QUOTASIM_MIMALLOC "Give the harness a faster allocator, which the sanitizers cannot watch" ON)
option(QUOTASIM_FUZZERS "Build the libFuzzer targets, which needs clang" OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS)
  set(CMAKE_CXX_FLAGS -O2)
endif()

# Designated initialisers leave the other members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wno-missing-field-initializers)

# clang blames us for what Debian's Beast, RapidCheck and Google Benchmark do in their templates and macros.
add_compile_options("$<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations;-Wno-c2y-extensions>")

# quotasim-config.cmake finds these again.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS json url)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(SQLite3 3.37 REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

if(QUOTASIM_PROGRAMS)
  find_package(CLI11 2 REQUIRED)
  find_package(pugixml REQUIRED)
  find_library(XXHASH_LIBRARY xxhash REQUIRED)
endif()

if(QUOTASIM_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  enable_testing()
  include(GoogleTest)
endif()

include(GNUInstallDirs)

# Most of a file's time to compile goes to these.
set(standard_headers
  <algorithm> <array> <chrono> <coroutine> <expected> <filesystem> <functional> <list> <map> <memory> <optional>
  <set> <span> <string> <variant> <vector>)
function(quotasim_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()
quotasim_precompile(quotasim_headers ${standard_headers})
if(QUOTASIM_TESTS)
  quotasim_precompile(quotasim_test_headers ${standard_headers} <gmock/gmock.h>)
  target_link_libraries(quotasim_test_headers PRIVATE GTest::gmock_main)
endif()

# What a layer links is all that it may use: see docs/architecture.md. With EXPORT it is installed, and other
# projects link it as quotasim::EXPORT.
function(quotasim_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXPORT" "SOURCES;USES")
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_compile_features(${name} PUBLIC cxx_std_23)
  target_precompile_headers(${name} REUSE_FROM quotasim_headers)
  target_link_libraries(${name} PUBLIC ${arg_USES})
  if(arg_EXPORT)
    add_library(quotasim::${arg_EXPORT} ALIAS ${name})
    set_target_properties(${name} PROPERTIES EXPORT_NAME ${arg_EXPORT})
  endif()
endfunction()

# Builds text files into a target: `list` is a file to include, with a {"name", "text"} for each.
function(quotasim_embed target list folder)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" "" "FILES")
  cmake_path(ABSOLUTE_PATH folder)
  set(entries "")
  foreach(name IN LISTS arg_FILES)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
    file(READ ${folder}/${name} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT embedded/${list} @ONLY CONTENT "@entries@")
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()

function(quotasim_test name)
  if(NOT QUOTASIM_TESTS)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_executable(${name} ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${arg_USES} GTest::gmock_main)
  target_precompile_headers(${name} REUSE_FROM quotasim_test_headers)
  target_compile_definitions(${name} PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                             PROGRAM_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  # Otherwise ASan's allocator reads the clock while libfaketime is still loading, and the program aborts.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    PROPERTIES TIMEOUT 600 ENVIRONMENT ASAN_OPTIONS=allocator_release_to_os_interval_ms=-1)
endfunction()

add_subdirectory(recovery)
add_subdirectory(sim)
if(QUOTASIM_PROGRAMS)
  add_subdirectory(fixtures)
  add_subdirectory(reports)
  add_subdirectory(conformance)
endif()
if(QUOTASIM_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(install.cmake)
endif()
