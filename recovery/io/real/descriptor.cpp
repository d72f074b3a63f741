#include "recovery/io/real/descriptor.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

namespace recovery::io::real {

Reactor::Reactor(Clock& clock) : clock_(clock), number_(::epoll_create1(EPOLL_CLOEXEC)) {
  if (number_ < 0) throw std::system_error(errno, std::generic_category(), "cannot wait for sockets");
}

Reactor::~Reactor() { ::close(number_); }

// No task runs in here, so none of these descriptors can end before its turn.
void Reactor::poll(Duration limit) const {
  std::array<epoll_event, 128> events;
  const auto millis = std::chrono::ceil<std::chrono::milliseconds>(limit).count();
  const int count = ::epoll_wait(number_, events.data(), events.size(), static_cast<int>(millis));
  for (const epoll_event& event : std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
    static_cast<Descriptor*>(event.data.ptr)->take(event.events);
  }
}

Descriptor::Descriptor(Reactor& reactor, int number)
    : reactor_(reactor), number_(number), readable_(reactor.clock()), writable_(reactor.clock()) {
  epoll_event wanted{.events = EPOLLIN | EPOLLPRI | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data = {.ptr = this}};
  if (::epoll_ctl(reactor.number_, EPOLL_CTL_ADD, number, &wanted) == 0) return;
  const int error = errno;
  ::close(number);
  throw std::system_error(error, std::generic_category(), "cannot wait for a socket or a process");
}

void Descriptor::take(std::uint32_t events) {
  has_ended_ = has_ended_ || (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
  had_urgent_byte_ = had_urgent_byte_ || (events & EPOLLPRI) != 0;
  if (has_ended_ || (events & (EPOLLIN | EPOLLPRI)) != 0) {
    is_drained_ = false;
    readable_.notify();
  }
  if (has_ended_ || (events & EPOLLOUT) != 0) writable_.notify();
}

void Descriptor::close() {
  if (number_ < 0) return;
  // Closing alone would leave it there while a child that was just forked has a copy.
  ::epoll_ctl(reactor_.number_, EPOLL_CTL_DEL, number_, nullptr);
  ::close(std::exchange(number_, -1));
  take(EPOLLHUP);
}

int open_bell() { return ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); }

void ring_bell(int number) { ::eventfd_write(number, 1); }

}  // namespace recovery::io::real
