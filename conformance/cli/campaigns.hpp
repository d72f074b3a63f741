#pragma once

#include "conformance/cli/commands.hpp"

/// The commands that make many runs, and the one that joins their shards.
namespace quotasim::cli {

reports::Exit explore(const Arguments& arguments);
reports::Exit sweep(const Arguments& arguments);
reports::Exit merge(const Arguments& arguments);

}  // namespace quotasim::cli
