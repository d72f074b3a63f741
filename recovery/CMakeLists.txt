quotasim_library(recovery_io EXPORT io
  SOURCES io/alarm.cpp io/digest.cpp io/document.cpp io/host.cpp io/http_client.cpp io/http_exchange.cpp
          io/http_message.cpp io/http_server.cpp io/json.cpp io/json_writer.cpp io/secret.cpp io/stream.cpp
          io/task_group.cpp io/time.cpp io/tls.cpp io/url.cpp
          io/real/descriptor.cpp io/real/machine.cpp io/real/network.cpp io/real/processes.cpp
          io/real/socket_stream.cpp io/real/stop_signal_catcher.cpp
  USES Boost::json Boost::url fmt::fmt nlohmann_json::nlohmann_json OpenSSL::SSL Threads::Threads)

quotasim_library(recovery EXPORT recovery
  SOURCES store/database.cpp
          relay/forwarding.cpp relay/json_picker.cpp relay/key_pool.cpp relay/refusal.cpp relay/relay.cpp
          relay/inflation.cpp relay/stream_observer.cpp
          clients/antigravity.cpp clients/codex.cpp clients/codex_rpc.cpp clients/lark.cpp clients/lark_seal.cpp
          worker/antigravity_executor.cpp worker/antigravity_route.cpp worker/api.cpp worker/capacity.cpp
          worker/codex_executor.cpp worker/codex_route.cpp worker/decisions.cpp worker/delivery.cpp
          worker/intake.cpp worker/metadata.cpp worker/outcome.cpp worker/planner.cpp worker/policy.cpp
          worker/queue.cpp worker/scheduler.cpp worker/store.cpp worker/views.cpp worker/worker.cpp
          daemon/antigravity_finder.cpp daemon/config_files.cpp daemon/secrets.cpp daemon/status.cpp
  USES recovery_io SQLite3::SQLite3 ZLIB::ZLIB)

if(QUOTASIM_PROGRAMS)
  add_executable(recoveryd daemon/main.cpp)
  target_link_libraries(recoveryd PRIVATE recovery CLI11::CLI11)
  target_compile_definitions(recoveryd PRIVATE QUOTASIM_VERSION="${PROJECT_VERSION}")
endif()

quotasim_test(recovery_test
  SOURCES clients/lark_test.cpp daemon/daemon_test.cpp io/document_test.cpp io/json_test.cpp io/tls_test.cpp
          relay/relay_test.cpp relay/stream_observer_test.cpp
          store/database_test.cpp worker/metadata_test.cpp worker/store_test.cpp worker/worker_test.cpp
  USES quotasim_subjects)
quotasim_test(observer_memory_test SOURCES relay/observer_memory_test.cpp USES recovery)
