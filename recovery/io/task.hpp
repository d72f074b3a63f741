#pragma once

#include <coroutine>
#include <exception>
#include <optional>
#include <type_traits>
#include <utility>

namespace recovery::io {
namespace detail {

template <class T>
struct Returned {
  std::optional<T> value;
  void return_value(T returned) { value.emplace(std::move(returned)); }
};

template <>
struct Returned<void> {
  void return_void() {}
};

struct ResumeParent : std::suspend_always {
  template <class Promise>
  std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> child) noexcept {
    return child.promise().parent;
  }
};

}  // namespace detail

/// A lazy coroutine with one owner. Destroying it cancels it wherever it waits, which is also how
/// timeouts and simulated crashes work. So a destructor in a task must never send or store anything.
template <class T = void>
class [[nodiscard]] Task {
 public:
  struct promise_type : detail::Returned<T> {
    std::coroutine_handle<> parent = std::noop_coroutine();
    std::exception_ptr failure;

    Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    detail::ResumeParent final_suspend() noexcept { return {}; }
    void unhandled_exception() { failure = std::current_exception(); }
  };

  Task() = default;
  Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
  Task& operator=(Task&& other) noexcept {
    Task replaced(std::move(other));
    std::swap(frame_, replaced.frame_);
    return *this;
  }
  ~Task() {
    if (frame_) frame_.destroy();
  }

  /// Runs the task until it first waits.
  void start() { frame_.resume(); }
  bool done() const { return frame_.done(); }
  void when_done_resume(std::coroutine_handle<> parent) { frame_.promise().parent = parent; }

  T result() {
    if (frame_.promise().failure) std::rethrow_exception(frame_.promise().failure);
    if constexpr (!std::is_void_v<T>) return std::move(*frame_.promise().value);
  }

  // The child runs inline and is linked to its parent only if it waits. Symmetric transfer is not a tail
  // call in every build, and a loop of children that finish at once would overflow the stack.
  bool await_ready() {
    start();
    return done();
  }
  void await_suspend(std::coroutine_handle<> parent) { when_done_resume(parent); }
  T await_resume() { return result(); }

 private:
  explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}

  std::coroutine_handle<promise_type> frame_;
};

}  // namespace recovery::io
