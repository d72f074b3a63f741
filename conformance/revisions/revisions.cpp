#include "conformance/revisions/revisions.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include "conformance/subjects/program_subject.hpp"
#include "recovery/io/document.hpp"
#include "reports/text.hpp"

namespace quotasim::revisions {
namespace {

namespace fs = std::filesystem;
namespace io = recovery::io;
using subjects::Program;

constexpr std::size_t short_commit = 10;

fs::path folder_of(const fs::path& file) {
  // The read can only fail, and says why as it would for any subject file.
  if (!fs::is_directory(fs::absolute(file).parent_path())) io::read_text_file(file);
  return fs::canonical(fs::absolute(file).parent_path());
}

std::string description_of(const Commit& commit, const Program& program) {
  return commit.text() + "\n" + reports::shell_line(program.build);
}

}  // namespace

Revisions::Revisions(fs::path subject_file, Announce announce)
    : file_(std::move(subject_file)),
      announce_(std::move(announce)),
      repository_(folder_of(file_)),
      relative_file_(folder_of(file_).lexically_relative(repository_.top()) / file_.filename()) {}

CacheSlot& Revisions::take_slot(const std::string& name) {
  const std::string place = repository_.top() / relative_file_;
  return slots_.emplace_back(fmt::format("{:016x}-{}", XXH3_64bits(place.data(), place.size()), name));
}

Program Revisions::read(const CacheSlot& slot, const fs::path& stand_in, const std::string& name) {
  const fs::path own = (slot.tree() / relative_file_).lexically_normal();
  last_file_ = fs::exists(own) ? own : stand_in;
  Program program = subjects::read_subject_file(last_file_);
  program.folder = own.parent_path();
  program.traits.name = name;
  program.traits.argument = file_;
  program.traits.origin->folder = program.folder;
  fs::create_directories(program.folder);
  require_independence(program);
  return program;
}

void Revisions::require_independence(const Program& program) const {
  const auto refuse = [&](std::string_view what) {
    throw io::InputError(
        fmt::format("{}: at {} it names {}, which is the same for every revision. Give it a \"build\", "
                    "and name the program by a path from the subject file's folder",
                    file_.string(), program.traits.name, what));
  };
  if (program.variables_used.contains("bin")) refuse("${bin}");
  std::vector<std::string> texts = program.start;
  texts.insert(texts.end(), program.build.begin(), program.build.end());
  for (const auto* entries : {&program.environment, &program.files}) {
    for (const auto& [name, text] : *entries) texts.push_back(text);
  }
  const std::string top = repository_.top();
  for (const std::string& text : texts) {
    if (text.contains(top + "/") || text.ends_with(top)) refuse("the working tree, " + top);
  }
}

void Revisions::finish(Program& program, const CacheSlot& slot, const Commit& commit, bool is_built) {
  if (!is_built) {
    if (!program.build.empty()) {
      announce_(fmt::format("building {} in {}", program.traits.name, program.folder.string()));
    }
    subjects::run_build(program, git_variables());
  }
  slot.finish_change(description_of(commit, program));
  program.build.clear();
}

Program Revisions::build(const Commit& commit, const fs::path& stand_in) {
  const CacheSlot& slot = take_slot(commit.text());
  const auto read_program = [&] {
    return read(slot, stand_in.empty() ? file_ : stand_in, commit.text().substr(0, short_commit));
  };
  const auto is_built = [&] {
    return slot.was_finished() && slot.holds(description_of(commit, read_program()));
  };
  if (!is_built()) slot.begin_change();
  // Another run may have built it while we waited.
  const bool was_built = is_built();
  if (!was_built) {
    slot.forget();
    repository_.check_out(commit, slot.tree());
  }
  Program program = read_program();
  finish(program, slot, commit, was_built);
  program.traits.revision = program.traits.origin->commit = commit.text();
  return program;
}

Program Revisions::build_working_tree() {
  const CacheSlot& slot = take_slot("working-tree");
  slot.begin_change();
  const Commit state = repository_.copy_working_tree(slot.tree());
  Program program = read(slot, file_, "working tree");
  const bool was_built = slot.holds(description_of(state, program));
  if (!was_built) slot.forget();
  finish(program, slot, state, was_built);
  reports::Origin& origin = program.traits.origin.value();
  origin.commit = resolve("HEAD").text();
  origin.has_changes = origin.commit != state.text();
  return program;
}

}  // namespace quotasim::revisions
