quotasim_library(recovery_io
  SOURCES io/alarm.cpp io/document.cpp io/host.cpp io/http_client.cpp io/http_message.cpp io/http_server.cpp
          io/json.cpp io/stream.cpp io/task_group.cpp io/time.cpp io/url.cpp
          io/real/descriptor.cpp io/real/machine.cpp io/real/network.cpp io/real/processes.cpp
  USES Boost::json Boost::url fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

quotasim_library(recovery
  SOURCES store/database.cpp
  USES recovery_io OpenSSL::Crypto SQLite::SQLite3)
