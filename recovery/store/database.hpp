#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "recovery/io/id.hpp"
#include "recovery/io/names.hpp"
#include "recovery/io/pinned.hpp"
#include "recovery/io/task.hpp"
#include "recovery/io/time.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace recovery::store {

/// The store could not be read or written. A write that fails may still have been committed.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One run of a prepared statement, and a cursor over its rows.
class Query : io::Pinned {
 public:
  template <class... Values>
  explicit Query(sqlite3_stmt* statement, const Values&... values) : statement_(statement) {
    (bind(values), ...);
  }
  ~Query();

  /// Moves to the next row, and reads its columns in order.
  template <class... Columns>
  bool next(Columns&... columns) {
    if (!step()) return false;
    (read(columns), ...);
    return true;
  }

 private:
  bool step();
  void bind_integer(std::int64_t value);
  void bind_null();
  std::int64_t read_integer();
  bool skip_null();

  void bind(std::string_view value);
  void bind(io::WallTime value) { bind_integer(value.time_since_epoch().count()); }
  template <std::integral Integer>
  void bind(Integer value) {
    bind_integer(static_cast<std::int64_t>(value));
  }
  template <class Tag>
  void bind(const io::Id<Tag>& id) {
    bind(id.text());
  }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void bind(Enum value) {
    bind(io::name_of(value));
  }
  template <class T>
  void bind(const std::optional<T>& value) {
    value ? bind(*value) : bind_null();
  }

  std::string_view read_text();
  void read(std::string& value) { value = read_text(); }
  void read(io::WallTime& value) { value = io::WallTime(io::Duration(read_integer())); }
  template <std::integral Integer>
  void read(Integer& value) {
    value = static_cast<Integer>(read_integer());
  }
  template <class Tag>
  void read(io::Id<Tag>& id) {
    id = io::Id<Tag>(read_text());
  }
  template <class Enum>
    requires std::is_enum_v<Enum>
  void read(Enum& value) {
    const auto known = io::named<Enum>(read_text());
    if (!known) throw StoreError("the store holds a value that this version does not know");
    value = *known;
  }
  template <class T>
  void read(std::optional<T>& value) {
    skip_null() ? value.reset() : read(value.emplace());
  }

  sqlite3_stmt* statement_;
  int bound_ = 0;
  int column_ = 0;
};

/// Stands on each side of every transaction. A simulator makes it wait, crash or throw StoreError.
class TransactionGate : io::Pinned {
 public:
  TransactionGate() = default;
  virtual ~TransactionGate() = default;

  virtual io::Task<> before(std::string_view transaction) = 0;
  virtual io::Task<> after(std::string_view transaction) = 0;
};

/// Keeps the stores of several threads from taking turns at one lock. It must come before the first is
/// opened.
void prepare_for_threads();

struct Schema {
  /// Tells one kind of store from another.
  int application_id;
  /// The first script takes a store from format 1 to 2, and so on. Never change one that was released.
  std::span<const char* const> upgrades;
  /// As the newest format has them.
  const char* tables;

  int format() const { return static_cast<int>(upgrades.size()) + 1; }
};

class Database : io::Pinned {
 public:
  /// A file that only its owner can read, held by one process, and synced at every commit.
  static std::unique_ptr<Database> open_file(const std::string& path);
  static std::unique_ptr<Database> in_memory(TransactionGate* gate = nullptr);
  ~Database();

  /// Creates the tables in an empty store, or upgrades an older one whole or not at all. It refuses a store
  /// of another kind or of a later format.
  void adopt(const Schema& schema);

  /// `sql` must be a literal: its address finds the prepared statement.
  template <class... Values>
  Query query(const char* sql, const Values&... values) {
    return Query(prepare(sql), values...);
  }
  /// Returns whether the statement changed a row.
  template <class... Values>
  bool execute(const char* sql, const Values&... values) {
    query(sql, values...).next();
    return changed_rows();
  }

  /// Runs `body` at one go and atomically. Without a gate it never waits, so nothing can come between the
  /// commit and what the caller does next.
  template <class Body>
  io::Task<std::invoke_result_t<Body&>> transact(std::string_view name, Body& body) {
    if (gate_ != nullptr) co_await gate_->before(name);
    const Transaction transaction(*this);
    if constexpr (std::is_void_v<std::invoke_result_t<Body&>>) {
      body();
      co_await commit(name);
    } else {
      auto result = body();
      co_await commit(name);
      co_return result;
    }
  }

  /// Runs it once the open transaction is committed, or at once if there is none. So a log tells only of
  /// what was kept.
  void when_committed(std::function<void()> action);

  /// Deletes every row, which costs far less than new tables and statements. False if it has grown, and so
  /// would differ from a new one.
  bool wipe();
  void set_gate(TransactionGate* gate) { gate_ = gate; }

  /// Every stored byte.
  std::string image() const;

 private:
  /// Rolls back unless `commit` was reached.
  class Transaction : io::Pinned {
   public:
    explicit Transaction(Database& database);
    ~Transaction();

   private:
    Database& database_;
  };

  Database(const std::string& path, TransactionGate* gate);

  io::Task<> commit(std::string_view name);
  sqlite3_stmt* prepare(const char* sql);
  void run_script(const char* sql);
  bool changed_rows() const;
  void make_private();

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
  std::vector<std::function<void()>> on_commit_;
  TransactionGate* gate_;
  std::vector<std::string> wiping_statements_;
};

}  // namespace recovery::store
