#include "sim/processes.hpp"

namespace quotasim::sim {

class SimulatedProcesses::Child : io::Pinned {
 public:
  Child(World& world, io::ProcessId id, const Program& program, std::unique_ptr<io::Stream> pipes,
        bool dies_with_parent)
      : world_(world),
        id_(std::move(id)),
        dies_with_parent_(dies_with_parent),
        pipes_(std::move(pipes)),
        exited_(world.clock_),
        main_(world.clock_) {
    world.running_.insert(id_);
    main_.spawn(run(program));
  }

  const io::ProcessId& id() const { return id_; }
  void orphan() { spared_ = !dies_with_parent_; }
  bool spared() const { return spared_; }

  void kill() {
    if (exit_code_) return;
    main_.cancel();
    constexpr int killed = 128 + 9;
    exit(killed);
  }

  io::Task<int> wait() {
    while (!exit_code_) co_await exited_.wait();
    co_return *exit_code_;
  }

 private:
  io::Task<> run(const Program& program) {
    const int code = co_await program(*pipes_);
    exit(code);
  }

  void exit(int code) {
    exit_code_ = code;
    pipes_.reset();
    world_.running_.erase(id_);
    exited_.notify();
  }

  World& world_;
  io::ProcessId id_;
  bool dies_with_parent_;
  bool spared_ = false;
  std::unique_ptr<io::Stream> pipes_;
  std::optional<int> exit_code_;
  io::Signal exited_;
  io::TaskGroup main_;
};

class SimulatedProcesses::Handle final : public io::Process {
 public:
  Handle(std::shared_ptr<Child> child, std::unique_ptr<io::Stream> pipes)
      : child_(std::move(child)), pipes_(std::move(pipes)) {}
  ~Handle() override {
    if (!child_->spared()) child_->kill();
  }

  io::ProcessId id() const override { return child_->id(); }
  io::Stream& pipes() override { return *pipes_; }
  void kill() override { child_->kill(); }
  io::Task<int> wait() override { return child_->wait(); }

 private:
  std::shared_ptr<Child> child_;
  std::unique_ptr<io::Stream> pipes_;
};

std::expected<std::unique_ptr<io::Process>, std::string> SimulatedProcesses::spawn(
    const io::Command& command) {
  const auto program = world_.programs_.find(command.arguments.front());
  if (program == world_.programs_.end()) {
    return std::unexpected("cannot run " + command.arguments.front() + ": no such program");
  }
  SeededRandom random = random_.branch(children_.size());
  io::ProcessId id(random.uuid());
  auto [parent_end, child_end] = make_link(world_.weather_, random, own_end_, {.clock = world_.clock_});
  children_.push_back(std::make_shared<Child>(world_, std::move(id), program->second, std::move(child_end),
                                              command.dies_with_parent));
  return std::make_unique<Handle>(children_.back(), std::move(parent_end));
}

void SimulatedProcesses::orphan_children() {
  for (const auto& child : children_) child->orphan();
}

void SimulatedProcesses::kill_children() {
  for (const auto& child : children_) child->kill();
}

}  // namespace quotasim::sim
