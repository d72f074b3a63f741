#pragma once

#include <functional>
#include <vector>

#include "recovery/io/host.hpp"
#include "recovery/io/http_client.hpp"
#include "recovery/io/json_writer.hpp"
#include "recovery/io/secret.hpp"

namespace recovery::clients::antigravity {

using CascadeId = io::Id<struct CascadeTag>;

struct Endpoint {
  io::Url url;
  io::Secret csrf_token;
};

/// The places where the server may be now, or why there is none.
using Finder = std::function<std::expected<std::vector<Endpoint>, std::string>()>;

struct Config {
  Endpoint endpoint;
  /// If set, it stands in for the endpoint, which changes at each start of the server.
  Finder find;
  /// The readable id, which errors name.
  std::string model;
  /// The name of the same model in requests, such as MODEL_PLACEHOLDER_M1.
  std::string model_enum;
  std::string workspace;
};

struct Step {
  enum class Kind : std::uint8_t {
    /// One that was cleared has no text.
    input,
    output,
    tool,
    /// QUOTA_EXHAUSTED for the model in use, and not one of its look-alikes.
    quota_error,
    other_error,
    bookkeeping,
    /// A type that we do not know, or any other step whose payload was cleared.
    unknown,
  };

  Kind kind = Kind::unknown;
  /// Whether it is output that ends a turn.
  bool is_answer = false;
  std::string text;
  std::string execution_id;
  std::optional<io::WallTime> created_at;
};

/// A cascade from some step to its end.
struct Readback {
  bool idle = false;
  std::vector<Step> steps;
  /// Whether the trajectory and the step list, which are separate reads, showed the same steps.
  bool consistent = false;
  /// Everything that was read, to tell whether anything at all has changed.
  std::string fingerprint;
};

struct Summary {
  bool idle = false;
  std::size_t step_count = 0;
};

enum class Failure : std::uint8_t {
  unavailable,  ///< Worth another read. A send may have been carried out.
  no_such_cascade,
  refused,
};

template <class T>
using Result = std::expected<T, Failure>;

class Client {
 public:
  Client(io::Host host, Config config);

  io::Task<Result<CascadeId>> start_cascade();
  io::Task<Result<Summary>> summarise(CascadeId cascade);
  /// Never starts, sends or cancels anything.
  io::Task<Result<Readback>> read(CascadeId cascade, std::size_t first_step);
  io::Task<> cancel(CascadeId cascade);

  /// Connecting is apart from sending, so that a caller can make its last check with no wait after it.
  io::Task<io::Result<io::http::Call>> connect() { return http_.open(); }
  io::Task<Result<void>> send(io::http::Call connection, CascadeId cascade, std::string text);

 private:
  io::Task<Result<io::json::Document>> call(std::string_view method, io::json::Fields message);
  io::Task<> find_server();

  io::Host host_;
  Config config_;
  io::http::Client http_;
  bool is_lost_;
  io::Trouble trouble_;
};

}  // namespace recovery::clients::antigravity
