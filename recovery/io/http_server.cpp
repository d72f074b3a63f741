#include "recovery/io/http_server.hpp"

namespace recovery::io::http {

Task<> Server::accept_from(Listener& listener) {
  while (true) {
    std::unique_ptr<Stream> stream = co_await listener.accept();
    tasks_.spawn(attend(std::move(stream)));
  }
}

Task<> Server::attend(std::unique_ptr<Stream> stream) {
  const auto connection = waiting_.emplace(waiting_.end(), clock_, *stream);
  if (waiting_.size() + served_.size() > admission_.limits.connections) {
    dismiss_longest_waiting(Dismissal::crowded);
  }
  for (bool reusable = true; reusable;) {
    Exchange exchange(clock_, *connection, admission_);
    reusable = co_await exchange.receive();
    if (!reusable) break;
    served_.splice(served_.end(), waiting_, connection);
    reusable = co_await exchange.answer(handler_);
    waiting_.splice(waiting_.end(), served_, connection);
  }
  (connection->dismissal ? dismissed_ : waiting_).erase(connection);
  one_ended_.notify();
}

void Server::dismiss_longest_waiting(Dismissal reason) {
  waiting_.front().dismissal = reason;
  waiting_.front().dismissed.notify();
  dismissed_.splice(dismissed_.end(), waiting_, waiting_.begin());
}

Task<> Server::drain() {
  // Those that were just accepted get into the lists first.
  co_await clock_.yield();
  while (!waiting_.empty()) dismiss_longest_waiting(Dismissal::stopping);
  for (Connection& connection : served_) connection.takes_more = false;
  while (!served_.empty() || !dismissed_.empty()) co_await one_ended_.wait();
}

Task<> serve(Clock& clock, Listener& listener, Admission admission, Handler handler) {
  Server server(clock, std::move(admission), std::move(handler));
  co_await server.accept_from(listener);
}

}  // namespace recovery::io::http
