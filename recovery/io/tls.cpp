#include "recovery/io/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <array>
#include <stdexcept>

namespace recovery::io {
namespace {

std::string last_reason() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  return reason != nullptr ? reason : "the connection ended";
}

class TlsStream final : public Stream {
 public:
  TlsStream(SSL_CTX* context, std::unique_ptr<Stream> plain)
      : plain_(std::move(plain)), ssl_(SSL_new(context), SSL_free) {
    BIO* bio = ssl_ ? BIO_new(transport()) : nullptr;
    if (bio == nullptr) throw std::bad_alloc();
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(ssl_.get(), bio, bio);
  }

  Task<std::expected<void, std::string>> shake_hands(std::string host) {
    X509_VERIFY_PARAM* checks = SSL_get0_param(ssl_.get());
    // A numeric address is checked as such, and may not be sent as a server's name.
    const bool named = X509_VERIFY_PARAM_set1_ip_asc(checks, host.c_str()) == 1 ||
                       (SSL_set1_host(ssl_.get(), host.c_str()) == 1 &&
                        SSL_set_tlsext_host_name(ssl_.get(), host.data()) == 1);
    if (!named) co_return std::unexpected("its name cannot stand in a certificate");
    while (true) {
      ERR_clear_error();
      const int status = SSL_connect(ssl_.get());
      if (status == 1) co_return std::expected<void, std::string>();
      if (const long verdict = SSL_get_verify_result(ssl_.get()); verdict != X509_V_OK) {
        co_return std::unexpected("its certificate is refused: " +
                                  std::string(X509_verify_cert_error_string(verdict)));
      }
      if (error_of(status) != Error::would_block) co_return std::unexpected("TLS failed: " + last_reason());
      co_await readable();
    }
  }

  Result<> try_read(std::string& buffer) override {
    const std::size_t had = buffer.size();
    thread_local std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
    // Every record that came in one read leaves in one piece too.
    while (!end_ && (buffer.size() == had || taken_ < sealed_.size())) {
      ERR_clear_error();
      std::size_t count = 0;
      const int status = SSL_read_ex(ssl_.get(), record.data(), record.size(), &count);
      buffer.append(record.data(), count);
      if (status == 1) continue;
      const Error error = error_of(status);
      if (error == Error::would_block) break;
      end_ = error;
    }
    if (buffer.size() > had) return {};
    return std::unexpected(end_.value_or(Error::would_block));
  }

  Result<std::size_t> try_write(std::string_view bytes) override {
    ERR_clear_error();
    std::size_t count = 0;
    const int status = SSL_write_ex(ssl_.get(), bytes.data(), bytes.size(), &count);
    if (status != 1) return std::unexpected(error_of(status));
    return count;
  }

  bool seems_drained() const override {
    return !end_ && sealed_.empty() && SSL_has_pending(ssl_.get()) == 0 && plain_->seems_drained();
  }

  // A read may have to write first, as in the handshake.
  Wait readable() override { return SSL_want_write(ssl_.get()) ? plain_->writable() : plain_->readable(); }
  Wait writable() override { return plain_->writable(); }

  void close_output() override {
    SSL_shutdown(ssl_.get());
    plain_->close_output();
  }
  void reset() override { plain_->reset(); }

 private:
  /// An end that TLS did not announce counts as a reset: anyone on the way can forge one.
  Error error_of(int status) const {
    const int error = SSL_get_error(ssl_.get(), status);
    if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE) return Error::would_block;
    return error == SSL_ERROR_ZERO_RETURN ? Error::closed : Error::reset;
  }

  static TlsStream& owner_of(BIO* bio) {
    BIO_clear_retry_flags(bio);
    return *static_cast<TlsStream*>(BIO_get_data(bio));
  }

  static int pull(BIO* bio, char* target, std::size_t room, std::size_t* count) {
    TlsStream& self = owner_of(bio);
    if (self.sealed_.empty()) {
      const Result<> got = self.plain_->try_read(self.sealed_);
      if (!got && got.error() == Error::would_block) BIO_set_retry_read(bio);
      if (!got) return 0;
    }
    *count = self.sealed_.copy(target, room, self.taken_);
    self.taken_ += *count;
    if (self.taken_ == self.sealed_.size()) self.sealed_.erase(0, std::exchange(self.taken_, 0));
    return 1;
  }

  static int push(BIO* bio, const char* bytes, std::size_t size, std::size_t* count) {
    const Result<std::size_t> taken = owner_of(bio).plain_->try_write({bytes, size});
    if (!taken && taken.error() == Error::would_block) BIO_set_retry_write(bio);
    *count = taken.value_or(0);
    return taken ? 1 : 0;
  }

  static const BIO_METHOD* transport() {
    static const BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "stream");
      BIO_meth_set_read_ex(made, pull);
      BIO_meth_set_write_ex(made, push);
      BIO_meth_set_ctrl(made,
                        [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
      return made;
    }();
    return method;
  }

  std::unique_ptr<Stream> plain_;
  /// Read from the plain stream, of which OpenSSL has taken the first bytes.
  std::string sealed_;
  std::size_t taken_ = 0;
  /// Reported only after the bytes that came before it.
  std::optional<Error> end_;
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
};

}  // namespace

Tls::Tls(const std::string& ca_file) : context_(SSL_CTX_new(TLS_client_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw std::runtime_error("TLS cannot be set up: " + last_reason());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM_set_hostflags(SSL_CTX_get0_param(context), X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  const int loaded = ca_file.empty() ? SSL_CTX_set_default_verify_paths(context)
                                     : SSL_CTX_load_verify_file(context, ca_file.c_str());
  if (loaded != 1) throw std::runtime_error("it holds no certificate in PEM form");
}

Task<Tls::Secured> Tls::secure(std::unique_ptr<Stream> plain, std::string host) const {
  auto stream = std::make_unique<TlsStream>(context_.get(), std::move(plain));
  const auto shaken = co_await stream->shake_hands(std::move(host));
  if (!shaken) co_return std::unexpected(shaken.error());
  co_return Secured(std::move(stream));
}

}  // namespace recovery::io
