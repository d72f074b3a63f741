// CI checks that the coroutine guard refuses this file.
#include "recovery/io/task.hpp"

recovery::io::Task<bool> ready();

recovery::io::Task<> await_in_a_condition() {
  if (co_await ready()) co_return;
}
