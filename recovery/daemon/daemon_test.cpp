// recoveryd as its users call it, with `quotasim serve` around it.
#include <fmt/core.h>

#include "conformance/cli/cli_fixture.hpp"

namespace quotasim::cli {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Daemon : public Cli {
 protected:
  /// Runs a line in the background until the test ends, and waits for a text in its output.
  void start(const std::string& name, const std::string& line, const std::string& awaited) {
    background_.push_back(launch(fmt::format("exec {} >{} 2>&1", line, name)));
    await(fmt::format("grep -q '{}' {}", awaited, name));
  }

  void await(const std::string& line) {
    ASSERT_EQ(shell(fmt::format("for try in $(seq 3000); do {} && exit; sleep 0.01; done; false", line)), 0)
        << line << "\n"
        << (shell("tail log"), read("out"));
  }

  void start_fakes(const std::string& options) {
    start("fakes", "quotasim serve " + options, "control");
    const std::string output = read("fakes");
    facts_ = io::json::parse(output.substr(0, output.find('\n')));
  }

  std::string fact(std::string_view name) const { return std::string(io::json::View(facts_)[name].text()); }

  void take_steps(const std::string& steps) {
    write("steps", steps);
    EXPECT_EQ(shell("curl --noproxy '*' --fail-with-body --data-binary @steps " + fact("control") + "/steps"),
              0)
        << read("out");
  }

  std::string address = "127.0.0.1:" + std::to_string(machine.host().network.listen({})->address().port);

 private:
  io::json::Value facts_;
  std::vector<std::unique_ptr<io::Process>> background_;
};

TEST_F(Daemon, TheRelayReadsSecretsFromFilesKeepsItsStoreToItselfAndShowsItsKeys) {
  start_fakes("--relay http://" + address);
  write("keys/1", "\xEF\xBB\xBF" + fact("key1") + "\r\n");
  write("keys/2", fact("key2") + "\n");
  write("token", fact("token"));
  write("r.json", fmt::format(R"({{"listen": "{}", "upstream": "{}", "state": "r.db",
    "keys": [{{"id": "main", "file": "keys/1"}}, {{"id": "spare", "file": "keys/2"}}],
    "consumers": {{"worker": {{"token_file": "token"}}}}}})",
                              address, fact("upstream")));
  EXPECT_EQ(shell("recoveryd status --config r.json"), 1);
  EXPECT_THAT(read("err"), HasSubstr("is not running"));

  start("log", "recoveryd relay --config r.json", "listens");
  take_steps(R"([{"do": "exhaust", "what": "key"}, {"do": "request", "name": "q"}])");
  EXPECT_EQ(shell("recoveryd status --config r.json"), 0);
  EXPECT_THAT(read("out"), ContainsRegex("main +rests for [0-9]+ s: quota\n +spare +usable"));
  EXPECT_EQ(shell("recoveryd status --json --config r.json"), 0);
  EXPECT_EQ(io::json::parse(read("out")).at_pointer("/relay/keys/0/rests/0/cause"), "quota");
  EXPECT_THAT(read("log"),
              AllOf(HasSubstr("moves to key spare"), Not(ContainsRegex("made-up|request:|error-text"))));

  EXPECT_EQ(shell("stat --format %a r.db* | uniq"), 0);
  EXPECT_EQ(read("out"), "600\n");
  EXPECT_EQ(shell("recoveryd relay --config r.json"), 1);
  EXPECT_THAT(read("err"), HasSubstr("another process"));
}

TEST_F(Daemon, TheWorkerFindsAntigravityByItsProcessAndShowsWhatItHolds) {
  start_fakes("--encrypt --webhook http://" + address + "/lark/events");
  write("w.json",
        fmt::format(R"({{"listen": "{}", "state": "w.db", "workspace": ".", "app_token_file": "token",
    "lark": {{"url": "{}", "app_id": "{}", "app_secret_file": "lark_app_secret",
             "verification_token_file": "lark_verification_token", "encrypt_key_file": "lark_encrypt_key"}},
    "antigravity": {{"process": ["{}"], "model": "{}", "model_enum": "{}"}},
    "policy": {{"owners": ["{}"], "bindings": {{"{}": {{}}}}}}}})",
                    address, fact("lark"), fact("lark_app_id"), (folder() / "language-server").string(),
                    fact("antigravity_model"), fact("antigravity_model_enum"), fact("owner"), fact("chat")));
  for (const char* secret : {"token", "lark_app_secret", "lark_verification_token", "lark_encrypt_key"}) {
    write(secret, fact(secret));
  }
  start("log", "recoveryd worker --config w.json", "listens");
  take_steps(
      R"([{"do": "next_run", "on": "antigravity", "error": "bad_input"}, {"do": "send", "name": "q"}])");
  await("grep -q 'no process of this user fits' log");

  // It has a token in its command line and a port of its own choice, as the real one does.
  write("language-server", R"(use IO::Socket::INET; use IO::Select;
    my $server = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 9); $| = 1; print "up\n";
    my ($waiting, %peer) = IO::Select->new($server);
    while (my ($ready) = $waiting->can_read) {
      if ($ready == $server) {
        my @ends = (scalar $server->accept, IO::Socket::INET->new($ARGV[0] =~ s{http://}{}r));
        @peer{@ends} = reverse @ends; $waiting->add(@ends);
      } elsif (sysread $ready, my $bytes, 65536) { syswrite $peer{$ready}, $bytes } else { $waiting->remove($ready) }
    })");
  start("server",
        fmt::format(R"(perl "$PWD/language-server" {} --csrf_token {})", fact("antigravity"),
                    fact("antigravity_token")),
        "up");
  await("recoveryd status --config w.json | grep -q 'oc_chat .*not_quota (final)'");
  EXPECT_THAT(read("log"), Not(ContainsRegex("made-up|request:")));
}

TEST_F(Daemon, ServeRefusesAStepThatItCannotTake) {
  start_fakes("");
  shell(R"(curl --noproxy '*' --data '[{"do": "send", "name": "q"}]' )" + fact("control") + "/steps");
  EXPECT_THAT(read("out"), HasSubstr("start serve with --webhook"));
}

TEST_F(Daemon, RefusesABadConfiguration) {
  const auto relay_refusal = [&](const std::string& upstream, const std::string& environment) {
    write("r.json", R"({"state": "r.db", "upstream": ")" + upstream +
                        R"(", "keys": [{"id": "a", "env": "KEY_FOR_TEST"}],
      "consumers": {"worker": {"token_env": "ONE"}, "steward": {"token_env": "TWO"}}})");
    return refusal("ONE=1 TWO=2 " + environment + " recoveryd relay --config r.json");
  };
  EXPECT_THAT(relay_refusal("http://127.0.0.1:1", ""),
              HasSubstr("keys[0].env: no environment variable has this name"));
  EXPECT_THAT(relay_refusal("http://127.0.0.1:1", "KEY_FOR_TEST='a\nb'"), HasSubstr("line break"));
  EXPECT_THAT(relay_refusal("http://127.0.0.1:1", "KEY_FOR_TEST=k TWO=1"), HasSubstr("a token of its own"));
  EXPECT_THAT(relay_refusal("http://127.0.0.1:1/v1", "KEY_FOR_TEST=k"), HasSubstr("leave out /v1"));
  EXPECT_THAT(refusal("recoveryd worker --config r.json"), HasSubstr(R"(unknown key "upstream")"));
}

}  // namespace
}  // namespace quotasim::cli
