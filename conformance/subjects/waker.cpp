// A library that is preloaded into a subject, ahead of libfaketime. That moves the clock, but a thread that
// already sleeps would sleep on, and one that names an absolute deadline later would oversleep by all that
// was skipped. So here each timed wait is cut into slices of real time, and ends by the moved clock.
#undef _FORTIFY_SOURCE
#include "conformance/subjects/waker.hpp"

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <ctime>

namespace {

using namespace std::chrono_literals;
using Span = std::chrono::nanoseconds;
using quotasim::subjects::wake_slice;

template <auto Like>
auto from_libc(const char* name) {
  static const auto function =
      reinterpret_cast<decltype(Like)>(::dlsym(::dlopen("libc.so.6", RTLD_LAZY), name));
  return function;
}
// The C library's own, past libfaketime and ourselves.
#define REAL(function) from_libc<&::function>(#function)

Span span_of(const timespec& time) {
  constexpr time_t for_ever = time_t{1} << 32U;
  return std::chrono::seconds(std::min(time.tv_sec, for_ever)) + Span(time.tv_nsec);
}

timespec timespec_of(Span span) { return {.tv_sec = span / 1s, .tv_nsec = (span % 1s).count()}; }

Span now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return span_of(time);
}

Span left_until(Span deadline, clockid_t clock = CLOCK_MONOTONIC) {
  return std::max(deadline - now(clock), 0ns);
}

timespec real_time_after(Span wait) {
  timespec time{};
  REAL(clock_gettime)(CLOCK_MONOTONIC, &time);
  return timespec_of(span_of(time) + wait);
}

/// `wait` takes a length, and gives 0 if just that much time has passed.
template <class Wait>
int in_slices(Span deadline, clockid_t clock, Wait wait) {
  while (true) {
    const Span left = left_until(deadline, clock);
    const int result = wait(std::min<Span>(left, wake_slice));
    if (result != 0 || left <= wake_slice) return result;
  }
}

template <class Wait>
int for_timespec(const timespec* limit, Wait wait) {
  if (limit == nullptr || span_of(*limit) <= wake_slice) return wait(limit);
  return in_slices(now() + span_of(*limit), CLOCK_MONOTONIC, [&](Span slice) {
    const timespec length = timespec_of(slice);
    return wait(&length);
  });
}

template <class Wait>
int for_milliseconds(int limit, Wait wait) {
  if (std::chrono::milliseconds(limit) <= wake_slice) return wait(limit);
  return in_slices(now() + std::chrono::milliseconds(limit), CLOCK_MONOTONIC, [&](Span slice) {
    return wait(static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(slice).count()));
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" {

// libfaketime looks up its file's name at each reading, and a program such as nginx empties its environment.
char* getenv(const char* name) noexcept {
  static char* offset_file = nullptr;
  const std::size_t length = std::strlen(name);
  const bool is_offset_file = std::strcmp(name, "FAKETIME_TIMESTAMP_FILE") == 0;
  if (is_offset_file && offset_file != nullptr) return offset_file;
  for (char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, name, length) != 0 || (*entry)[length] != '=') continue;
    // A copy, since a program that sets its title writes over the original.
    static std::array<char, PATH_MAX> copy;
    if (is_offset_file) offset_file = std::strncpy(copy.data(), *entry + length + 1, copy.size() - 1);
    return *entry + length + 1;
  }
  return nullptr;
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* rest) {
  const bool is_absolute = (flags & TIMER_ABSTIME) != 0;
  const Span deadline = span_of(*time) + (is_absolute ? 0ns : now(clock));
  const int error = in_slices(deadline, clock, [](Span slice) {
    const timespec length = timespec_of(slice);
    return REAL(clock_nanosleep)(CLOCK_MONOTONIC, 0, &length, nullptr);
  });
  if (error == EINTR && rest != nullptr && !is_absolute) *rest = timespec_of(left_until(deadline, clock));
  return error;
}

int nanosleep(const timespec* length, timespec* rest) {
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, length, rest);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

int usleep(useconds_t microseconds) {
  const timespec length = timespec_of(std::chrono::microseconds(microseconds));
  return nanosleep(&length, nullptr);
}

unsigned sleep(unsigned seconds) {
  timespec length{.tv_sec = seconds, .tv_nsec = 0};
  return nanosleep(&length, &length) == 0 ? 0 : static_cast<unsigned>(length.tv_sec);
}

int poll(pollfd* files, nfds_t count, int limit) {
  return for_milliseconds(limit, [&](int slice) { return REAL(poll)(files, count, slice); });
}

int ppoll(pollfd* files, nfds_t count, const timespec* limit, const sigset_t* mask) {
  return for_timespec(limit, [&](const timespec* slice) { return REAL(ppoll)(files, count, slice, mask); });
}

int epoll_pwait(int set, epoll_event* events, int count, int limit, const sigset_t* mask) {
  return for_milliseconds(limit,
                          [&](int slice) { return REAL(epoll_pwait)(set, events, count, slice, mask); });
}

int epoll_wait(int set, epoll_event* events, int count, int limit) {
  return epoll_pwait(set, events, count, limit, nullptr);
}

int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors, const timespec* limit,
            const sigset_t* mask) {
  // A wait that times out empties the sets, and they may be shorter or longer than their type says.
  const std::size_t words = static_cast<std::size_t>(std::max(count, 0) + NFDBITS - 1) / NFDBITS;
  auto* kept = static_cast<fd_mask*>(__builtin_alloca(((3 * words) + 1) * sizeof(fd_mask)));
  const auto for_each_set = [&](auto copy) {
    std::size_t place = 0;
    for (fd_set* set : {reads, writes, errors}) {
      if (set != nullptr) copy(reinterpret_cast<fd_mask*>(set), kept + place);
      place += words;
    }
  };
  for_each_set([&](const fd_mask* set, fd_mask* copy) { std::copy_n(set, words, copy); });
  return for_timespec(limit, [&](const timespec* slice) {
    for_each_set([&](fd_mask* set, const fd_mask* copy) { std::copy_n(copy, words, set); });
    return REAL(pselect)(count, reads, writes, errors, slice, mask);
  });
}

int select(int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* limit) {
  if (limit == nullptr) return pselect(count, reads, writes, errors, nullptr, nullptr);
  const timespec length{.tv_sec = limit->tv_sec + (limit->tv_usec / 1'000'000),
                        .tv_nsec = limit->tv_usec % 1'000'000 * 1000};
  const Span deadline = now() + span_of(length);
  const int ready = pselect(count, reads, writes, errors, &length, nullptr);
  const Span rest = left_until(deadline);
  *limit = {.tv_sec = rest / 1s, .tv_usec = rest % 1s / 1us};
  return ready;
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  const int ending = in_slices(span_of(*deadline), clock, [&](Span slice) {
    const timespec until = real_time_after(slice);
    if (REAL(sem_clockwait)(semaphore, CLOCK_MONOTONIC, &until) == 0) return 1;
    return errno == ETIMEDOUT ? 0 : -1;
  });
  return ending == 1 ? 0 : -1;
}

int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  return sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}

// Each slice ends as a spurious wake-up, which a caller must allow for. A loop here could miss a signal.
int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  const Span left = left_until(span_of(*deadline), clock);
  const timespec until = real_time_after(std::min<Span>(left, wake_slice));
  const int error = REAL(pthread_cond_clockwait)(condition, mutex, CLOCK_MONOTONIC, &until);
  return error == ETIMEDOUT && left > wake_slice ? 0 : error;
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  // A condition does not tell its clock, but calendar times are far above any time since the boot.
  const bool is_calendar_time = span_of(*deadline) > now(CLOCK_REALTIME) / 2;
  return pthread_cond_clockwait(condition, mutex, is_calendar_time ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                                deadline);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
