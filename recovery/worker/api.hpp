#pragma once

#include "recovery/io/http_server.hpp"
#include "recovery/worker/config.hpp"
#include "recovery/worker/scheduler.hpp"

namespace recovery::worker {

/// The worker's HTTP side: Lark's webhook, and the App.
class Api {
 public:
  Api(Context context, const Config& config, const Scheduler& scheduler)
      : context_(context), config_(config), scheduler_(scheduler) {}

  io::Task<> handle(io::http::Exchange& exchange);

 private:
  using Response = io::http::Response;

  io::Task<Response> route(const io::http::Request& request);
  io::Task<Response> take_lark_event(std::string_view body);
  io::Task<Response> post_message(std::string_view body);
  io::Task<Response> put_policy(std::string_view body);
  Response get_request(const RequestId& id) const;

  Context context_;
  const Config& config_;
  const Scheduler& scheduler_;
};

}  // namespace recovery::worker
