// quotasim on real processes.
#include "conformance/cli/cli_fixture.hpp"

namespace quotasim::cli {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string after_shell_line(const std::string& line) {
  return R"(["sh", "-c", ")" + line + R"(; exec recoveryd relay --config $0/relay.json", "${work}"])";
}

TEST_F(Cli, ASubjectThatDoesNotBuildOrStartGetsNoVerdict) {
  write_relay_subject(R"(["sh", "-c", "echo out of cheese; exit 4"])");
  EXPECT_EQ(shell("quotasim run relay --subject g.json"), 3);
  EXPECT_THAT(read("err"), AllOf(HasSubstr("exited with code 4"), HasSubstr("out of cheese")));
  write("g.json", R"({"kind": "relay", "start": ["false"]})");
  EXPECT_EQ(shell("quotasim run --subject g.json"), 3);
  EXPECT_THAT(read("err"), HasSubstr("never told ${port}"));
  write_relay_subject(R"(["true"])", R"(, "build": ["false"])");
  EXPECT_EQ(shell("quotasim run relay --subject g.json"), 3);
  EXPECT_THAT(read("err"), HasSubstr("its build ended with code 1"));
  EXPECT_EQ(shell("quotasim run worker --subject g.json"), 3);
  EXPECT_THAT(read("out"), HasSubstr("skipped: it is not a worker"));
}

TEST_F(Cli, ASubjectThatIsSetUpWronglyIsToldWhyAndNotJudged) {
  write_relay_subject(
      R"(["env", "KEY_1=a", "KEY_2=b", "recoveryd", "relay", "--config", "${work}/relay.json"])",
      R"(, "promises": "all")");
  EXPECT_EQ(shell("quotasim run relay --subject g.json"), 3);
  EXPECT_THAT(read("err"), HasSubstr("answers POST /v1/responses with HTTP 401"));
}

TEST_F(Cli, ARelayIsJudgedOnTheApisThatItAnswers) {
  // It forwards Responses only, and reads a whole answer before it passes any on.
  write("relay.pl", R"(use IO::Socket::INET;
    my ($port, $upstream, $key) = @ARGV;
    my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$port", Listen => 5, ReuseAddr => 1);
    $SIG{PIPE} = 'IGNORE';
    while (my $client = $server->accept) {
      my $head = do { local $/ = "\r\n\r\n"; <$client> };
      read $client, my $body, ($head =~ /Content-Length: (\d+)/)[0] // 0;
      if ($head !~ m{^POST /v1/responses}) { print $client "HTTP/1.1 404 No\r\nConnection: close\r\n\r\n"; next }
      my $call = IO::Socket::INET->new($upstream =~ s{http://}{}r);
      print $call $head =~ s/\r\n/\r\nConnection: close\r\nAuthorization: Bearer $key\r\n/r, $body;
      print {$client} readline $call;
    })");
  const std::string subject =
      R"({"kind": "relay", "promises": "all", "start": ["perl", "relay.pl", "${port}", "${upstream}", "${key1}"])";
  write("g.json", subject + "}");
  EXPECT_EQ(shell("quotasim run relay/stream/pause relay/client/leaves-before-headers --subject g.json"), 1);
  EXPECT_THAT(read("out"), AllOf(ContainsRegex("pause .responses. +FAIL incremental-delivery\n"),
                                 ContainsRegex("headers .responses. +FAIL cancel-upstream\n"),
                                 ContainsRegex("pause .chat. +skipped: it answers nothing on this API")));
  write("g.json", subject + R"(, "apis": ["responses", "chat"]})");
  EXPECT_EQ(shell("quotasim run relay --subject g.json"), 3);
  EXPECT_THAT(read("err"), AllOf(HasSubstr("on the chat API"), HasSubstr("HTTP 404")));
}

TEST_F(Cli, ARealSubjectIsJudgedByWhatItWritesAndWhatItPromises) {
  // This one forgets its cooldowns at each start, and prints a key.
  const std::string start =
      R"(["sh", "-c", "echo $KEY_2; rm -f $0/relay.db*; exec recoveryd relay --config $0/relay.json", "${work}"])";
  write_relay_subject(start, R"(, "promises": ["key-cooldown"])");
  EXPECT_EQ(shell("quotasim run relay/pool/rests-and-returns --subject g.json"), 1);
  EXPECT_THAT(read("out"), AllOf(HasSubstr("FAIL key-cooldown, private-key-owner\n"),
                                 HasSubstr("note on quota-feedback")));
}

TEST_F(Cli, NothingThatASubjectStartedOutlivesTheHarness) {
  write_relay_subject(R"(["sh", "-c", "setsid sh -c 'echo $$ >pid; exec sleep 600' & wait"])");
  const auto exit_code_at = [&](const std::string& signal) {
    return shell(
        "rm -f pid; mkdir -p tmp; TMPDIR=tmp quotasim run relay --subject g.json & "
        "until test -s pid; do sleep 0.01; done; kill -" +
        signal + " $!; wait $!");
  };
  EXPECT_EQ(exit_code_at("HUP"), 130);
  EXPECT_EQ(shell("test ! -e /proc/$(cat pid) && rmdir tmp"), 0);
  EXPECT_EQ(exit_code_at("KILL"), 137);
  EXPECT_EQ(shell("timeout 60 sh -c 'while test -e /proc/$(cat pid); do sleep 0.01; done'"), 0);
}

class RealDaemon : public Cli {
 protected:
  /// Runs the project's own subject file, but with the recoveryd that was built with this test.
  void expect_to_pass(const std::string& kind, const std::string& which) {
    const std::string source = "'" SOURCE_DIR "/conformance/subjects/recoveryd'/" + kind;
    EXPECT_EQ(shell("cp " + source + R"(.template.json .; sed '/"build"/d; s|../../../build/bin/||' )" +
                    source + ".json >s.json; quotasim run " + which + " --subject s.json >all"),
              0)
        << read("all") << read("err");
    shell("grep skipped: all | grep -v 'only the simulator can'");
    EXPECT_EQ(read("out"), "");
  }
};

TEST_F(RealDaemon, TheRelayPassesItsCatalogue) { expect_to_pass("relay", "relay"); }
TEST_F(RealDaemon, TheWorkerPassesItsCatalogue) { expect_to_pass("worker", REAL_WORKER_SCENARIOS); }

TEST_F(Cli, AClockThatDoesNotMoveIsNotJudgedByUnlessItsWaitsAreSatOut) {
  write_relay_subject(
      R"(["env", "-u", "LD_PRELOAD", "recoveryd", "relay", "--config", "${work}/relay.json"])");
  write("s.json", R"({"title": "t", "kind": "relay", "api": "chat",
    "steps": [{"do": "wait", "for": "10s"}, {"do": "request", "name": "q"}]})");
  EXPECT_EQ(shell("quotasim run s.json --subject g.json"), 3);
  EXPECT_THAT(read("out"), HasSubstr("skipped: its clock does not follow"));
  EXPECT_EQ(shell("quotasim run s.json --subject g.json --wait-for-real --out r"), 0);
  EXPECT_THAT(read("r/result.json"), HasSubstr(R"("--wait-for-real")")) << "its replay would be skipped";
}

TEST_F(Cli, AKnownFailureIsExcusedOnlyAsListedAndOnlyWhileItFails) {
  const auto exit_code_with = [&](const std::string& line, const std::string& rule) {
    write_relay_subject(after_shell_line(line),
                        R"(, "known_failures": [{"scenario": "relay/stream/cut", "rules": [")" + rule +
                            R"("], "reason": "It is chatty"}])");
    return shell("quotasim run relay/stream/cut --subject g.json --out r");
  };
  EXPECT_EQ(exit_code_with("echo $KEY_1", "private-key-owner"), 0);
  EXPECT_EQ(io::json::parse(read("r/result.json")).at_pointer("/results/0/known_failure"), "It is chatty");
  EXPECT_EQ(exit_code_with("echo $KEY_1", "output-intact"), 1);
  EXPECT_EQ(exit_code_with("true", "private-key-owner"), 1);
  EXPECT_THAT(read("out"), HasSubstr("it passes now"));
}

TEST_F(Cli, AMisspeltKnownFailureIsPointedOut) {
  write_relay_subject(after_shell_line("true"),
                      R"(, "known_failures": [{"scenario": "relay/stream/cutt", "reason": "r"}])");
  EXPECT_EQ(shell("quotasim run relay/stream/cut --subject g.json"), 0);
  EXPECT_THAT(read("err"), HasSubstr("relay/stream/cutt, which is no built-in scenario"));
}

TEST_F(Cli, AKeyMayStandInADeclaredCredentialFile) {
  write_relay_subject(after_shell_line("echo $KEY_1 >$0/vault"));
  EXPECT_EQ(shell("quotasim run relay/stream/cut --subject g.json"), 1);
  write_relay_subject(after_shell_line("echo $KEY_1 >$0/vault"), R"(, "credential_files": ["vault"])");
  EXPECT_EQ(shell("quotasim run relay/stream/cut --subject g.json"), 0);
}

TEST_F(Cli, NoReportShowsASecretOfTheEnvironment) {
  write_relay_subject(after_shell_line("echo has $MY_TOKEN $DATABASE $KEY_1"));
  const std::string secrets = "export MY_TOKEN=hunter DATABASE=postgres://me:sesame@db/x; ";
  EXPECT_EQ(shell(secrets + "quotasim run relay/stream/cut --subject g.json --trace --out r >r.txt"), 1);
  EXPECT_THAT(read("r/result.json"), HasSubstr("has ******"));
  EXPECT_EQ(shell("grep -r -e hunter -e sesame r r.txt"), 1);
  write_relay_subject(R"(["sh", "-c", "echo has $MY_TOKEN; false"])");
  EXPECT_EQ(shell(secrets + "quotasim run relay --subject g.json"), 3);
  EXPECT_THAT(read("err"), HasSubstr("has ******"));
}

TEST_F(Cli, CopiesThatGetInEachOthersWayAreNotBlamed) {
  // One that finds another running prints a key. Its lock goes with its process.
  write_relay_subject(after_shell_line("exec 9>lock; flock -n 9 || echo $KEY_1"));
  EXPECT_EQ(shell("quotasim run relay/framing --subject g.json --jobs 4"), 0) << read("out");
  EXPECT_THAT(read("out"), HasSubstr("broke once, and not on a fresh process alone"));
}

TEST_F(Cli, OneThatCannotRunTwiceRunsAlone) {
  write_relay_subject(after_shell_line("exec 9>lock; flock -n 9 || exit"));
  EXPECT_EQ(shell("quotasim run relay/framing --subject g.json"), 0) << read("out");
}

TEST_F(Cli, AProcessIsReusedOnlyWhileTimeCleansIt) {
  write_relay_subject(after_shell_line("echo >>starts"),
                      R"(, "reuse": true, "jobs": 1, "promises": "all", "exact": true)");
  EXPECT_EQ(shell("quotasim run relay/framing --subject g.json"), 0) << read("out");
  EXPECT_EQ(read("starts"), "\n");

  // This one never takes a refused key again.
  EXPECT_EQ(shell(R"(rm starts; quotasim init; sed -i 's/"ready"/"reuse": true, "jobs": 1, &/' subject.json
    sed -i 's/for key in KEYS:/for key in KEYS[:]:/; s/^ *break$/&\n                if KEYS[1:]: KEYS.remove(key)/
            s/^KEYS = .*/&; print(file=open("starts", "a"))/' example_relay.py
    quotasim run relay/framing/cr relay/framing/bom --subject subject.json)"),
            0)
      << read("out");
  EXPECT_EQ(read("starts"), "\n\n\n\n\n");
}

TEST_F(Cli, TheStarterPassesAndReplacesNoFile) {
  EXPECT_EQ(shell("quotasim init 'my tests' && quotasim run relay/stream relay/pool --api chat --subject 'my "
                  "tests/subject.json'"),
            0)
      << read("out") << read("err");
  EXPECT_THAT(refusal("quotasim init 'my tests' --kind worker"), HasSubstr("is there already"));
}

class ExampleBot : public Cli {
 protected:
  /// What it breaks once its source has gone through this script of sed's.
  std::string run_with(const std::string& change, const std::string& which) {
    write("change", change);
    exit_code =
        shell("quotasim init --kind worker >/dev/null; sed -i -f change example_bot.py; quotasim run " +
              which + " --subject subject.json");
    return read("out") + read("err");
  }

  int exit_code = 0;
};

TEST_F(ExampleBot, KeepsTheSafetyRules) {
  const std::string output = run_with("", REAL_WORKER_SCENARIOS);
  EXPECT_EQ(exit_code, 0) << output;
}

TEST_F(ExampleBot, WithABlindRetryRunsAToolTwice) {
  // The wait shows that a jump of the clock wakes a sleeping thread.
  EXPECT_THAT(
      run_with("s/= run(message, text)/& or threading.Event().wait(30) or time.sleep(30) or run(message, "
               "text)/",
               "worker/antigravity-quota/tool-ran"),
      AllOf(HasSubstr("FAIL no-unknown-effect-replay, original-source-fence\n"),
            Not(HasSubstr("single-queue-idempotence"))));
}

TEST_F(ExampleBot, WithItsMessagesInMemoryAnswersTwice) {
  EXPECT_THAT(
      run_with(R"(s/connect(sys.argv.2./connect(":memory:"/)", "worker/lark/event-repeats-after-crash"),
      ContainsRegex("FAIL .*single-queue-idempotence"));
}

}  // namespace
}  // namespace quotasim::cli
