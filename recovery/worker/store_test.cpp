#include "recovery/worker/store.hpp"

#include <gmock/gmock.h>
#include <sqlite3.h>

#include "conformance/subjects/scratch.hpp"
#include "recovery/io/real/machine.hpp"

namespace recovery::worker {
namespace {

std::vector<std::string> layout_of(store::Database& database) {
  store::Query rows = database.query(
      "SELECT concat FROM (SELECT s.name || ' ' || ifnull(c.name || ' ' || c.type || ' ' || c.\"notnull\", "
      "'') AS concat "
      "FROM sqlite_schema s LEFT JOIN pragma_table_info(s.name) c) ORDER BY 1");
  std::vector<std::string> layout;
  for (std::string line; rows.next(line);) layout.push_back(line);
  return layout;
}

TEST(WorkerStore, KeepsAPolicyOnlyIfItsTransactionCommits) {
  const auto database = store::Database::in_memory();
  Store store(*database, Policy());
  bool fails = true;
  auto replace = [&] {
    store.replace_policy(*store.policy());
    EXPECT_EQ(store.policy()->revision, 2);
    if (fails) throw std::range_error("rolled back");
  };
  io::real::Machine machine;
  EXPECT_THROW(machine.run(store.transact("policy", replace)), std::range_error);
  EXPECT_EQ(store.policy()->revision, 1);
  fails = false;
  machine.run(store.transact("policy", replace));
  EXPECT_EQ(store.policy()->revision, 2);
}

/// `later_changes` bring the dump of format 1 to what a later release wrote.
void expect_to_open_whole(const std::string& later_changes) {
  const quotasim::subjects::Scratch scratch;
  const std::string path = scratch.path() / "worker.db";
  sqlite3* old = nullptr;
  ASSERT_EQ(sqlite3_open(path.c_str(), &old), SQLITE_OK);
  const std::string script =
      io::read_text_file(SOURCE_DIR "/recovery/worker/store_format_1.sql") + later_changes;
  ASSERT_EQ(sqlite3_exec(old, script.c_str(), nullptr, nullptr, nullptr), SQLITE_OK);
  sqlite3_close(old);

  const auto database = store::Database::open_file(path);
  Store store(*database, Policy());
  const RequestId answered("om_ac1720e3f52774130000000000000000");
  EXPECT_THAT(store.replies(answered).at(0).text, testing::HasSubstr("答案"));
  EXPECT_EQ(store.metadata(answered), std::nullopt);
  store.set_metadata(answered, "{}");
  EXPECT_EQ(store.metadata(answered), "{}");
  EXPECT_TRUE(store.load(RequestId("om_092917fdf2e164d50000000000000002")).recalled);
  const Case waiting = store.load(store.recoveries_due(io::WallTime::max(), 1).at(0));
  EXPECT_EQ(waiting.request.hold, Hold::no_capacity);
  EXPECT_EQ(waiting.turns.at(0).anchor.first_step, 4);

  const auto new_database = store::Database::in_memory();
  const Store new_store(*new_database, Policy());
  EXPECT_EQ(layout_of(*database), layout_of(*new_database));
}

TEST(WorkerStore, OfFormat1OpensWhole) { expect_to_open_whole(""); }

TEST(WorkerStore, OfFormat2OpensWhole) {
  expect_to_open_whole(
      "ALTER TABLE requests ADD COLUMN metadata TEXT; "
      "ALTER TABLE turns ADD COLUMN seen_to_start INTEGER NOT NULL DEFAULT 0; PRAGMA user_version = 2");
}

}  // namespace
}  // namespace recovery::worker
