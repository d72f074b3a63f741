quotasim_library(quotasim_rules
  SOURCES rules/answers.cpp rules/eventual_recovery.cpp rules/exact_relay.cpp rules/exact_worker.cpp
          rules/exchanges.cpp rules/flow.cpp rules/key_use.cpp
          rules/leaks.cpp rules/replies.cpp rules/requests.cpp rules/reruns.cpp rules/rules.cpp
          rules/source_fence.cpp
  USES quotasim_history)

quotasim_library(quotasim_runner
  SOURCES scenario/catalogue.cpp scenario/point_reader.cpp scenario/scenario.cpp scenario/scenario_file.cpp
          scenario/step_reader.cpp scenario/upstream_steps.cpp
          runner/batch.cpp runner/compare.cpp runner/expectations.cpp runner/health.cpp runner/interruption.cpp
          runner/narration.cpp runner/office_steps.cpp runner/parallel.cpp runner/runner.cpp runner/stage.cpp
          runner/story.cpp runner/tied_steps.cpp
  USES quotasim_fixtures quotasim_reports quotasim_rules)
set(catalogue ${PROJECT_SOURCE_DIR}/scenarios)
file(GLOB_RECURSE scenarios RELATIVE ${catalogue} CONFIGURE_DEPENDS ${catalogue}/relay/*.json ${catalogue}/worker/*.json)
quotasim_embed(quotasim_runner catalogue_files.inc ${catalogue} FILES ${scenarios})

quotasim_library(quotasim_subjects
  SOURCES subjects/child.cpp subjects/codex_bridge.cpp subjects/external.cpp subjects/fake_time.cpp
          subjects/instance.cpp subjects/keeper.cpp subjects/library.cpp subjects/needs.cpp subjects/pacer.cpp
          subjects/port.cpp subjects/program_subject.cpp subjects/scratch.cpp subjects/secrets.cpp
          subjects/simulated.cpp subjects/subject_file.cpp subjects/subjects.cpp
  USES quotasim_runner quotasim_sim recovery)
if(QUOTASIM_MIMALLOC)
  find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)
  target_link_libraries(quotasim_subjects PUBLIC ${MIMALLOC_LIBRARY})
endif()
find_library(FAKETIME_LIBRARY libfaketimeMT.so.1 PATH_SUFFIXES faketime)
set_source_files_properties(subjects/fake_time.cpp PROPERTIES
  COMPILE_DEFINITIONS "FAKETIME_LIBRARY=\"${FAKETIME_LIBRARY}\";WAKER_LIBRARY=\"../lib/quotasim/waker.so\"")

# It is loaded into other people's programs, so it may need nothing but the C library.
add_library(quotasim_waker MODULE subjects/waker.cpp)
set_target_properties(quotasim_waker PROPERTIES
  PREFIX "" OUTPUT_NAME waker LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/quotasim VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(quotasim_waker PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(quotasim_waker PRIVATE -O2 -fno-exceptions -fno-threadsafe-statics -fno-sanitize=all -U_GLIBCXX_ASSERTIONS)
target_link_options(quotasim_waker PRIVATE -fno-sanitize=all LINKER:--as-needed)

quotasim_library(quotasim_explore
  SOURCES explore/campaign.cpp explore/draft.cpp explore/findings.cpp explore/generator.cpp explore/merge.cpp
          explore/reach.cpp explore/relay_world.cpp explore/shrink.cpp explore/variants.cpp explore/worker_world.cpp
  USES quotasim_subjects)

add_executable(quotasim
  cli/campaigns.cpp cli/commands.cpp cli/main.cpp cli/output.cpp cli/starter.cpp
  revisions/cache.cpp revisions/repository.cpp revisions/revisions.cpp serve/serve.cpp serve/sightings.cpp)
target_link_libraries(quotasim PRIVATE quotasim_explore CLI11::CLI11)
target_precompile_headers(quotasim REUSE_FROM quotasim_headers)
add_dependencies(quotasim quotasim_waker)
quotasim_embed(quotasim starter_files.inc subjects FILES subject.schema.json
  examples/bot/example_bot.py examples/bot/subject.json examples/relay/example_relay.py examples/relay/subject.json)
target_compile_definitions(quotasim PRIVATE QUOTASIM_VERSION="${PROJECT_VERSION}")

if(QUOTASIM_TESTS OR QUOTASIM_FUZZERS)
  quotasim_library(quotasim_fuzz SOURCES fuzz/documents.cpp fuzz/observer.cpp fuzz/readbacks.cpp USES quotasim_explore)
endif()
if(QUOTASIM_FUZZERS)
  foreach(target antigravity codex lark observer scenario_file)
    add_executable(fuzz_${target} fuzz/entry.cpp)
    set_target_properties(fuzz_${target} PROPERTIES
      OUTPUT_NAME ${target} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
    target_compile_definitions(fuzz_${target} PRIVATE FUZZ_TARGET=${target})
    target_link_libraries(fuzz_${target} PRIVATE quotasim_fuzz -fsanitize=fuzzer)
    list(APPEND fuzzers fuzz_${target})
  endforeach()
  add_custom_target(fuzzers DEPENDS ${fuzzers})
endif()

quotasim_test(conformance_test
  SOURCES cli/campaigns_test.cpp cli/cli_test.cpp cli/programs_test.cpp explore/properties_test.cpp
          fuzz/inputs_test.cpp revisions/revisions_test.cpp
          rules/exact_rules_test.cpp rules/relay_rules_test.cpp rules/rules_test.cpp rules/worker_rules_test.cpp
          runner/catalogue_test.cpp runner/coverage_test.cpp runner/runner_test.cpp
  USES quotasim_fuzz rapidcheck)
set(QUOTASIM_CATALOGUE_SEEDS 200 CACHE STRING "How many seeds the tests give each scenario and each property")
set(QUOTASIM_REAL_WORKER_SCENARIOS worker CACHE STRING "Which scenarios the tests play on real workers")
set_source_files_properties(cli/programs_test.cpp PROPERTIES
  COMPILE_DEFINITIONS REAL_WORKER_SCENARIOS="${QUOTASIM_REAL_WORKER_SCENARIOS}")
set_source_files_properties(explore/properties_test.cpp runner/catalogue_test.cpp PROPERTIES
  COMPILE_DEFINITIONS CATALOGUE_SEEDS=${QUOTASIM_CATALOGUE_SEEDS})
