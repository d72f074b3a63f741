#pragma once

#include "recovery/io/http_exchange.hpp"
#include "recovery/worker/config.hpp"
#include "recovery/worker/scheduler.hpp"

namespace recovery::worker {

/// The worker's HTTP side: Lark's webhook, and the App.
class Api {
 public:
  Api(Context context, const Config& config, Scheduler& scheduler)
      : context_(context), config_(config), scheduler_(scheduler), webhook_trouble_(context.host.log) {}

  /// Refuses a request by its head, if that lacks the token which its path needs.
  std::optional<io::http::Response> screen(const io::http::Request& head) const;

  io::Task<> handle(io::http::Exchange& exchange);

 private:
  using Response = io::http::Response;

  io::Task<Response> route(const io::http::Request& request);
  io::Task<Response> take_lark_event(const io::http::Request& request);
  io::Task<Response> post_message(std::string_view body);
  io::Task<Response> put_policy(std::string_view body);
  Response get_request(const RequestId& id) const;
  Response get_status(std::string_view target) const;

  Context context_;
  const Config& config_;
  Scheduler& scheduler_;
  io::Trouble webhook_trouble_;
};

}  // namespace recovery::worker
