# An outside project that uses the library and the simulator: installed, or with -DQUOTASIM_URL=… from git.
cmake_minimum_required(VERSION 4.4)
project(outsider LANGUAGES CXX)

if(QUOTASIM_URL)
  include(FetchContent)
  FetchContent_Declare(quotasim GIT_REPOSITORY ${QUOTASIM_URL} GIT_TAG ${QUOTASIM_TAG})
  FetchContent_MakeAvailable(quotasim)
else()
  find_package(quotasim 0.3 REQUIRED)
endif()

add_executable(outsider outsider.cpp)
target_link_libraries(outsider PRIVATE quotasim::recovery quotasim::sim)
