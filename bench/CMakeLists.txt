find_package(benchmark REQUIRED)
add_executable(quotasim-bench cascade.cpp journey.cpp observer.cpp simulator.cpp)
target_link_libraries(quotasim-bench PRIVATE quotasim_explore benchmark::benchmark_main)
