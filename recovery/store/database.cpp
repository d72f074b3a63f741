#include "recovery/store/database.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

namespace recovery::store {
namespace {

void check(sqlite3* connection, int status) {
  if (status == SQLITE_BUSY) throw StoreError("another process is using the store");
  if (status != SQLITE_OK && status != SQLITE_DONE) throw StoreError(sqlite3_errmsg(connection));
}

}  // namespace

// The lock is there only to count the memory in use.
void prepare_for_threads() { sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); }

Query::~Query() { sqlite3_reset(statement_); }

bool Query::step() {
  column_ = 0;
  const int status = sqlite3_step(statement_);
  if (status != SQLITE_ROW) check(sqlite3_db_handle(statement_), status);
  return status == SQLITE_ROW;
}

void Query::bind(std::string_view value) {
  // An empty view may have no address, which SQLite would store as NULL.
  const char* bytes = value.empty() ? "" : value.data();
  check(sqlite3_db_handle(statement_),
        sqlite3_bind_text64(statement_, ++bound_, bytes, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Query::bind_integer(std::int64_t value) {
  check(sqlite3_db_handle(statement_), sqlite3_bind_int64(statement_, ++bound_, value));
}

void Query::bind_null() { check(sqlite3_db_handle(statement_), sqlite3_bind_null(statement_, ++bound_)); }

std::int64_t Query::read_integer() { return sqlite3_column_int64(statement_, column_++); }

std::string_view Query::read_text() {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column_));
  return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column_++))};
}

bool Query::skip_null() {
  const bool is_null = sqlite3_column_type(statement_, column_) == SQLITE_NULL;
  if (is_null) ++column_;
  return is_null;
}

Database::Database(const std::string& path, TransactionGate* gate)
    : connection_(nullptr, sqlite3_close), gate_(gate) {
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  check(opened, status);
}

Database::~Database() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
}

std::unique_ptr<Database> Database::open_file(const std::string& path) {
  // Made here because SQLite would let everyone read it. Its journal then takes the same mode.
  const int created = ::open(path.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (created < 0 && errno != EEXIST) throw StoreError(std::generic_category().message(errno));
  if (created >= 0) ::close(created);
  std::unique_ptr<Database> database(new Database(path, nullptr));
  database->run_script("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; BEGIN EXCLUSIVE; COMMIT");
  return database;
}

std::unique_ptr<Database> Database::in_memory(TransactionGate* gate) {
  return std::unique_ptr<Database>(new Database(":memory:", gate));
}

void Database::adopt(const Schema& schema) {
  int application_id = 0;
  int version = 0;
  int tables = 0;
  query("PRAGMA application_id").next(application_id);
  query("PRAGMA user_version").next(version);
  query("SELECT count(*) FROM sqlite_schema").next(tables);
  if (tables == 0) {
    run_script(fmt::format("PRAGMA journal_mode = WAL; BEGIN; {}; PRAGMA application_id = {}; "
                           "PRAGMA user_version = {}; COMMIT",
                           schema.tables, schema.application_id, schema.format())
                   .c_str());
  } else if (application_id != schema.application_id) {
    throw StoreError("the store belongs to another program");
  } else if (version < 1 || version > schema.format()) {
    throw StoreError(
        fmt::format("the store has format {}, and this release reads up to {}", version, schema.format()));
  } else if (version < schema.format()) {
    const Transaction transaction(*this);
    for (const char* upgrade : schema.upgrades.subspan(static_cast<std::size_t>(version) - 1)) {
      run_script(upgrade);
    }
    run_script(fmt::format("PRAGMA user_version = {}; COMMIT", schema.format()).c_str());
  }
  make_private();
}

// A store that was restored from a copy often has a wider mode.
void Database::make_private() {
  const std::string path = sqlite3_db_filename(connection_.get(), "main");
  if (path.empty()) return;
  for (const std::string& file : {path, path + "-wal"}) {
    if (::chmod(file.c_str(), S_IRUSR | S_IWUSR) != 0 && errno != ENOENT) {
      throw StoreError("it cannot be made private: " + std::generic_category().message(errno));
    }
  }
}

Database::Transaction::Transaction(Database& database) : database_(database) { database.execute("BEGIN"); }

Database::Transaction::~Transaction() {
  // A body never waits, so an open transaction can only be this one.
  sqlite3* connection = database_.connection_.get();
  if (sqlite3_get_autocommit(connection) == 0) {
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
  }
  database_.on_commit_.clear();
}

io::Task<> Database::commit(std::string_view name) {
  execute("COMMIT");
  for (const auto& action : std::exchange(on_commit_, {})) action();
  if (gate_ != nullptr) co_await gate_->after(name);
}

void Database::when_committed(std::function<void()> action) {
  if (sqlite3_get_autocommit(connection_.get()) != 0) {
    action();
  } else {
    on_commit_.push_back(std::move(action));
  }
}

bool Database::wipe() {
  if (wiping_statements_.empty()) {
    run_script("PRAGMA secure_delete = ON");
    Query rows = query(R"(SELECT 'DELETE FROM "' || name || '"' FROM sqlite_schema WHERE type = 'table')");
    for (std::string sql; rows.next(sql);) wiping_statements_.push_back(sql);
  }
  for (const std::string& sql : wiping_statements_) execute(sql.c_str());
  int free_pages = 0;
  query("PRAGMA freelist_count").next(free_pages);
  return free_pages == 0;
}

std::string Database::image() const {
  sqlite3_int64 size = 0;
  const std::unique_ptr<void, void (*)(void*)> bytes(sqlite3_serialize(connection_.get(), "main", &size, 0),
                                                     sqlite3_free);
  return bytes ? std::string(static_cast<const char*>(bytes.get()), static_cast<std::size_t>(size)) : "";
}

sqlite3_stmt* Database::prepare(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    check(connection_.get(), sqlite3_prepare_v2(connection_.get(), sql, -1, &statement, nullptr));
  }
  return statement;
}

void Database::run_script(const char* sql) {
  check(connection_.get(), sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

bool Database::changed_rows() const { return sqlite3_changes(connection_.get()) > 0; }

}  // namespace recovery::store
