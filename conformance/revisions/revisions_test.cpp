// `compare --base-rev` on a repository with a relay in Python and three commits: a fault, its fix and a
// regression.
#include "conformance/cli/cli_fixture.hpp"

namespace quotasim::cli {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Revisions : public Cli {
 protected:
  Revisions() {
    EXPECT_EQ(in_repository(R"sh(git init -q . && quotasim init tests >/dev/null && cd tests
      sed -i 's|// "build".*|"build": ["sh", "-c", "cp example_relay.py built.py; echo >>$BUILDS"],|
              s|"example_relay.py", "|"built.py", "|' subject.json
      echo built.py >.gitignore; git add .; cp example_relay.py ../../sound.py
      commit() { git -c user.name=t -c user.email=t@example.com commit -qam "$1" && git tag "$1"; }
      sed -i 's/if not answer.length:/if True:/' example_relay.py && commit fault
      cp ../../sound.py example_relay.py && commit fix
      sed -i 's/^KEYS = .*/&; print(KEYS)/' example_relay.py && commit regression)sh"),
              0)
        << read("err");
  }

  int in_repository(const std::string& line) {
    return shell(
        R"(export XDG_CACHE_HOME="$PWD/cache" BUILDS="$PWD/builds"; mkdir -p 'a repo'; cd 'a repo'; )" +
        line);
  }
  int compare(const std::string& options) {
    return in_repository("quotasim compare " + scenario +
                         " --api chat --subject tests/subject.json --out ../r " + options);
  }
  std::string result(std::string_view pointer) const {
    return std::string(io::json::parse(read("r/result.json")).at_pointer(pointer).as_string());
  }
  std::string output_of(const std::string& line) {
    EXPECT_EQ(in_repository(line), 0) << line;
    return read("out");
  }

  const std::string scenario = "relay/upstream/half-a-body";
};

TEST_F(Revisions, SaysFixedAndThenRegressedAndBuildsEachCommitOnce) {
  EXPECT_EQ(compare("--base-rev fault --head-rev fix --expect-fixed " + scenario), 0)
      << read("out") << read("err");
  EXPECT_EQ(result("/results/0/change"), "fixed");
  EXPECT_EQ(result("/base_origin/commit") + "\n", output_of("git rev-parse fault"));
  EXPECT_EQ(result("/head_origin/commit") + "\n", output_of("git rev-parse fix"));
  EXPECT_EQ(in_repository("quotasim run " + scenario + " --subject tests/subject.json --rev fault"), 1);

  EXPECT_EQ(compare("--base-rev fix --head-rev regression"), 1);
  EXPECT_EQ(result("/results/0/change"), "regressed");
  EXPECT_EQ(compare("--base-rev fault --head-rev fault"), 0);
  EXPECT_EQ(result("/results/0/change"), "still-failing");
  EXPECT_EQ(read("builds"), "\n\n\n");
}

TEST_F(Revisions, TakesTheWorkingTreeAsItIsAndNeverTouchesIt) {
  const std::string fingerprint = "find . -type f -printf '%p %s %T@\\n' | sort";
  const std::string before = output_of("cp ../sound.py tests/example_relay.py; " + fingerprint);
  EXPECT_EQ(compare("--base-rev HEAD"), 0) << read("err");
  EXPECT_EQ(result("/results/0/change"), "fixed");
  EXPECT_THAT(read("out"), HasSubstr("with the working tree's changes"));
  EXPECT_EQ(output_of(fingerprint), before);

  output_of("git checkout -q tests");
  EXPECT_EQ(compare("--base-rev fix"), 1);
  EXPECT_THAT(read("out"), AllOf(HasSubstr("regressed"), Not(HasSubstr("changes"))));
}

TEST_F(Revisions, TakesASubmoduleAsItIsAndNeedsNoRemote) {
  const std::string fingerprint = "find . -type f -printf '%p %s %T@\\n' | sort";
  const std::string before =
      output_of(R"(commit() { git -c user.name=t -c user.email=t@example.com commit -qm m; }
    git init -q lib; mv tests/example_relay.py lib; (cd lib; git add .; commit)
    git submodule -q add https://example.invalid/lib lib >&2; git submodule -q absorbgitdirs
    ln -s ../lib/example_relay.py tests; git add .; commit
    git init -q no-commit-yet; touch no-commit-yet/file; cp ../sound.py lib/example_relay.py; )" +
                fingerprint);
  EXPECT_EQ(compare("--base-rev HEAD"), 0) << read("err");
  EXPECT_EQ(result("/results/0/change"), "fixed");
  EXPECT_EQ(output_of(fingerprint), before);

  output_of("git -C lib checkout -q .");
  EXPECT_EQ(compare("--base-rev HEAD"), 0) << read("err");
  EXPECT_THAT(read("out"), AllOf(HasSubstr("1 still failing"), Not(HasSubstr("changes"))));
}

TEST_F(Revisions, AnAbsoluteLinkLeadsToTheRevisionsOwnFile) {
  output_of(R"(mv tests/example_relay.py real.py; ln -s "$PWD/real.py" tests/example_relay.py; git add .
    git -c user.name=t -c user.email=t@example.com commit -qm link; cp ../sound.py real.py)");
  EXPECT_EQ(compare("--base-rev HEAD"), 0) << read("err");
  EXPECT_EQ(result("/results/0/change"), "fixed");
}

TEST_F(Revisions, ARevisionWithoutTheFileUsesHeadsAndItsOwnCode) {
  output_of("git checkout -q fix; git mv tests/subject.json tests/new.json");
  EXPECT_EQ(in_repository("quotasim compare " + scenario + " --subject tests/new.json --base-rev fault"), 0)
      << read("err");
  EXPECT_THAT(read("out"), HasSubstr("OK: 2 fixed"));
}

TEST_F(Revisions, RefusesWhatWouldRunTheSameCodeOnBothSides) {
  output_of(R"(sed -i "s|\"built.py\"|\"$PWD/tests/example_relay.py\"|" tests/subject.json)");
  EXPECT_EQ(compare("--base-rev fix"), 2);
  EXPECT_THAT(read("err"), HasSubstr("names the working tree"));
  EXPECT_EQ(compare("--base-rev=--nonsense"), 2);
  EXPECT_THAT(read("err"), HasSubstr(R"(has no commit "--nonsense")"));
}

}  // namespace
}  // namespace quotasim::cli
