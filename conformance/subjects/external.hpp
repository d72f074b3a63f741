#pragma once

#include "conformance/subjects/instance.hpp"

namespace quotasim::subjects {

enum class Afterwards : std::uint8_t { ends, lives_on };

/// The program as a real process, with the fakes on loopback ports. It is started unless it runs already.
std::unique_ptr<runner::Driver> make_external_driver(std::shared_ptr<Instance> instance,
                                                     Afterwards afterwards);

}  // namespace quotasim::subjects
