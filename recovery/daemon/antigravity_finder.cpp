#include "recovery/daemon/antigravity_finder.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <span>
#include <sstream>

namespace recovery::daemon {
namespace {

namespace fs = std::filesystem;
using clients::antigravity::Endpoint;
using Words = std::vector<std::string>;

/// It throws nothing, although processes and their files come and go while it reads.
Words paths_like(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), 0, nullptr, &found);  // NOLINT(concurrency-mt-unsafe): only a "~" makes it so
  const std::span paths(found.gl_pathv, found.gl_pathc);
  Words names(paths.begin(), paths.end());
  ::globfree(&found);
  return names;
}

Words arguments_of(const std::string& process) {
  std::ifstream file(process + "/cmdline");
  Words words;
  for (std::string word; std::getline(file, word, '\0');) words.push_back(word);
  return words;
}

std::string token_among(const Words& arguments) {
  constexpr std::string_view joined = "--csrf_token=";
  for (std::size_t place = 0; place < arguments.size(); ++place) {
    if (arguments[place].starts_with(joined)) return arguments[place].substr(joined.size());
    if (arguments[place] == "--csrf_token" && place + 1 < arguments.size()) return arguments[place + 1];
  }
  return "";
}

std::set<std::uint16_t> loopback_ports_of(const std::string& process) {
  std::set<std::string> sockets;
  std::error_code gone;
  for (const std::string& file : paths_like(process + "/fd/*")) sockets.insert(fs::read_symlink(file, gone));

  // Our own table, because a port in another network namespace is not the one that we would call.
  std::ifstream table("/proc/net/tcp");
  const std::string loopback = fmt::format("{:08X}:", htonl(INADDR_LOOPBACK));
  constexpr std::string_view listening = "0A";
  enum Column : std::uint8_t { address = 1, state = 3, inode = 9 };
  std::set<std::uint16_t> ports;
  for (std::string line; std::getline(table, line);) {
    std::istringstream cells(line);
    const Words row{std::istream_iterator<std::string>(cells), {}};
    if (row.size() > inode && row[state] == listening && row[address].starts_with(loopback) &&
        sockets.contains("socket:[" + row[inode] + "]")) {
      ports.insert(static_cast<std::uint16_t>(std::stoi(row[address].substr(loopback.size()), nullptr, 16)));
    }
  }
  return ports;
}

std::vector<Endpoint> endpoints_of(const std::string& process, const Words& texts) {
  // Another user's process could pass itself off as the server, and read every request.
  struct stat about{};
  if (::stat(process.c_str(), &about) != 0 || about.st_uid != ::geteuid()) return {};
  const Words arguments = arguments_of(process);
  const io::http::Header token{.name = "Token", .value = token_among(arguments)};
  const auto is_there = [&](const std::string& text) {
    return std::ranges::any_of(arguments, [&](const std::string& word) { return word.contains(text); });
  };
  if (token.value.empty() || !token.well_formed() || !std::ranges::all_of(texts, is_there)) return {};
  std::vector<Endpoint> endpoints;
  for (const std::uint16_t port : loopback_ports_of(process)) {
    endpoints.push_back({.url = {.address = {.port = port}}, .csrf_token = io::Secret(token.value)});
  }
  return endpoints;
}

}  // namespace

clients::antigravity::Finder make_antigravity_finder(Words texts) {
  return [texts = std::move(texts)]() -> std::expected<std::vector<Endpoint>, std::string> {
    std::vector<Endpoint> found;
    for (const std::string& process : paths_like("/proc/[0-9]*")) {
      std::vector<Endpoint> endpoints = endpoints_of(process, texts);
      if (endpoints.empty()) continue;
      // Each server has cascades of its own, so a guess could send a request to the wrong one.
      if (!found.empty()) return std::unexpected(R"(several processes fit; add a text to "process")");
      found = std::move(endpoints);
    }
    if (found.empty()) return std::unexpected(R"(no process of this user fits "process")");
    return found;
  };
}

}  // namespace recovery::daemon
