// The HTTPS client against OpenSSL's own server, with an authority that is made for the test.
#include "conformance/cli/cli_fixture.hpp"
#include "recovery/io/http_client.hpp"

namespace recovery::io {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Https : public quotasim::cli::Cli, Log {
 protected:
  Https() { EXPECT_EQ(shell("'" SOURCE_DIR "/recovery/io/make-test-certificates' ."), 0); }

  /// The answer's status, or else what the client logged.
  std::string outcome(const std::string& certificate, const std::string& name, bool trusts_authority = true) {
    logged_.clear();
    Url url{.address = {.host = name, .port = host_.network.listen({})->address().port}, .secure = true};
    if (trusts_authority) url.ca_file = folder() / "authority.pem";
    const auto server = host_.processes
                            .spawn({.arguments = {"openssl", "s_server", "-www", "-key", "key.pem", "-cert",
                                                  certificate + ".pem", "-accept",
                                                  "127.0.0.1:" + std::to_string(url.address.port)},
                                    .directory = folder()})
                            .value();
    machine.run(ask(*server, url));
    return logged_;
  }

 private:
  void write(std::string_view line) override { logged_ += line; }

  Task<> ask(Process& server, Url url) {
    std::string output;
    while (!output.contains("ACCEPT")) (co_await server.pipes().read(output)).value();
    http::Client client(host_.clock, host_.network, std::move(url), *this);
    const auto response = co_await client.fetch(http::get_request("/"), 1min);
    if (response) logged_ = std::to_string(response->status);
  }

  Host host_ = machine.host();
  std::string logged_;
};

TEST_F(Https, TakesAServerThatItsAuthorityVouchesForByNameOrAddress) {
  EXPECT_EQ(outcome("localhost", "localhost"), "200");
  EXPECT_EQ(outcome("address", "127.0.0.1"), "200");
}

TEST_F(Https, RefusesAWrongNameAnUnknownAuthorityAndAnExpiredCertificate) {
  EXPECT_THAT(outcome("stranger", "localhost"), HasSubstr("hostname mismatch"));
  EXPECT_THAT(outcome("localhost", "127.0.0.1"), HasSubstr("IP address mismatch"));
  EXPECT_THAT(outcome("localhost", "localhost", false), HasSubstr("unable to get local issuer"));
  EXPECT_THAT(outcome("expired", "localhost"), HasSubstr("has expired"));
}

}  // namespace
}  // namespace recovery::io
