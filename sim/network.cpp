#include "sim/network.hpp"

#include <list>

namespace quotasim::sim {

class SimulatedListener final : public io::Listener {
 public:
  SimulatedListener(World& world, const LinkEnd& own_end, io::Address address)
      : world_(world), own_end_(own_end), address_(std::move(address)), connected_(own_end.clock) {
    if (!world.listeners_.emplace(address_.port, this).second) {
      throw std::runtime_error("cannot listen on port " + std::to_string(address_.port) + ": it is in use");
    }
  }
  ~SimulatedListener() override {
    world_.listeners_.erase(address_.port);
    for (const auto& stream : backlog_) stream->reset();
  }

  io::Address address() const override { return address_; }

  io::Task<std::unique_ptr<io::Stream>> accept() override {
    while (backlog_.empty()) co_await connected_.wait();
    std::unique_ptr<io::Stream> stream = std::move(backlog_.front());
    backlog_.pop_front();
    co_return stream;
  }

  const LinkEnd& own_end() const { return own_end_; }
  void offer(std::unique_ptr<io::Stream> stream) {
    backlog_.push_back(std::move(stream));
    connected_.notify();
  }

 private:
  World& world_;
  const LinkEnd& own_end_;
  io::Address address_;
  io::Signal connected_;
  std::list<std::unique_ptr<io::Stream>> backlog_;
};

std::unique_ptr<io::Listener> SimulatedNetwork::listen(const io::Address& address) {
  io::Address bound = address;
  if (bound.port == 0) bound.port = world_.next_free_port_++;
  return std::make_unique<SimulatedListener>(world_, own_end_, std::move(bound));
}

io::Task<io::Result<std::unique_ptr<io::Stream>>> SimulatedNetwork::connect(io::Address address) {
  SeededRandom random = random_.branch(address.port).branch(connections_to_port_[address.port]++);
  const io::Duration handshake = random.between(world_.weather_.least_delay, world_.weather_.most_delay);
  co_await own_end_.clock.sleep(handshake);

  const auto listener = world_.listeners_.find(address.port);
  if (listener == world_.listeners_.end()) co_return std::unexpected(io::Error::refused);
  LinkEnd client = own_end_;
  LinkEnd server = listener->second->own_end();
  if (const auto planned = world_.planned_.extract(address.port)) {
    client.mishap = planned.mapped().request;
    server.mishap = planned.mapped().response;
  }
  auto ends = make_link(world_.weather_, random, std::move(client), std::move(server));
  listener->second->offer(std::move(ends.second));
  co_return std::move(ends.first);
}

}  // namespace quotasim::sim
