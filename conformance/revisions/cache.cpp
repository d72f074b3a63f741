#include "conformance/revisions/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <map>
#include <thread>

#include "conformance/runner/interruption.hpp"
#include "conformance/subjects/scratch.hpp"
#include "recovery/io/document.hpp"

namespace quotasim::revisions {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;

constexpr std::size_t slots_kept = 10;

fs::path cache_folder() {
  const char* cache = ::secure_getenv("XDG_CACHE_HOME");
  const char* home = ::secure_getenv("HOME");
  if (cache != nullptr && *cache == '/') return fs::path(cache) / "quotasim/revisions";
  if (home == nullptr || *home != '/') {
    throw io::InputError("builds of revisions need HOME or XDG_CACHE_HOME");
  }
  return fs::path(home) / ".cache/quotasim/revisions";
}

int open_folder(const fs::path& folder) { return ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); }

void remove_old_slots(const fs::path& cache) {
  std::multimap<fs::file_time_type, fs::path> by_last_use;
  std::error_code gone;
  for (const fs::directory_entry& slot : fs::directory_iterator(cache)) {
    by_last_use.emplace(slot.last_write_time(gone), slot);
  }
  for (; by_last_use.size() > slots_kept; by_last_use.erase(by_last_use.begin())) {
    const fs::path& slot = by_last_use.begin()->second;
    const int descriptor = open_folder(slot);
    if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0) {
      fs::remove(slot / "description", gone);
      fs::remove_all(slot, gone);
    }
    ::close(descriptor);
  }
}

}  // namespace

CacheSlot::CacheSlot(const std::string& name) : folder_(cache_folder() / name) {
  fs::create_directories(folder_);
  // It holds the user's code.
  fs::permissions(folder_.parent_path(), fs::perms::owner_all);
  fs::last_write_time(folder_, fs::file_time_type::clock::now());
  remove_old_slots(folder_.parent_path());
  descriptor_ = open_folder(folder_);
  lock(LOCK_SH);
}

CacheSlot::~CacheSlot() { ::close(descriptor_); }

void CacheSlot::lock(int kind) const {
  while (::flock(descriptor_, kind | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      throw fs::filesystem_error("cannot lock", folder_, {errno, std::generic_category()});
    }
    runner::throw_if_interrupted();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

bool CacheSlot::holds(const std::string& description) const {
  return was_finished() && io::read_text_file(folder_ / "description") == description;
}

void CacheSlot::begin_change() const { lock(LOCK_EX); }

void CacheSlot::finish_change(const std::string& description) const {
  if (!holds(description)) subjects::write_file(folder_ / "description", description);
  lock(LOCK_SH);
}

}  // namespace quotasim::revisions
