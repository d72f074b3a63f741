#include "recovery/store/database.hpp"

#include <gmock/gmock.h>

#include "conformance/subjects/scratch.hpp"

namespace recovery::store {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr Schema schema{.application_id = 1, .tables = "CREATE TABLE notes (text TEXT NOT NULL)"};

class StoreFile : public testing::Test {
 protected:
  std::unique_ptr<Database> open(const Schema& wanted = schema) const {
    auto database = Database::open_file(path);
    database->adopt(wanted);
    return database;
  }

  quotasim::subjects::Scratch scratch;
  std::filesystem::path path = scratch.path() / "state.db";
};

TEST_F(StoreFile, KeepsWholeTransactionsOnly) {
  const std::string note("a\0'b", 4);
  {
    const auto database = open();
    auto good = [&] { database->execute("INSERT INTO notes VALUES (?)", note); };
    auto bad = [&] {
      good();
      database->execute("INSERT INTO notes VALUES (NULL)");
    };
    io::Task<> failing = database->transact("bad", bad);
    failing.start();
    EXPECT_THROW(failing.result(), StoreError);
    database->transact("good", good).start();
  }
  std::string text;
  int count = 0;
  open()->query("SELECT text, count(*) FROM notes").next(text, count);
  EXPECT_EQ(text, note);
  EXPECT_EQ(count, 1);
}

TEST_F(StoreFile, IsPrivateAndHasOneUser) {
  using std::filesystem::perms;
  for (int start = 0; start < 2; ++start) {
    const auto database = open();
    EXPECT_EQ(std::filesystem::status(path).permissions(), perms::owner_read | perms::owner_write);
    EXPECT_THAT([&] { open(); }, ThrowsMessage<StoreError>(HasSubstr("another process")));
  }
}

TEST_F(StoreFile, OfAnotherKindOrALaterFormatIsRefused) {
  const std::array upgrades{"SELECT 1"};
  open({.application_id = 1, .upgrades = upgrades, .tables = schema.tables});
  EXPECT_THAT([&] { open({.application_id = 2}); }, ThrowsMessage<StoreError>(HasSubstr("another program")));
  EXPECT_THAT([&] { open(); }, ThrowsMessage<StoreError>(HasSubstr("format 2")));
}

TEST_F(StoreFile, IsUpgradedWholeOrNotAtAll) {
  open()->execute("INSERT INTO notes VALUES ('kept')");
  std::array upgrades{"ALTER TABLE notes ADD COLUMN size INTEGER", "UPDATE no_such_table SET size = 1"};
  EXPECT_THROW(open({.application_id = 1, .upgrades = upgrades}), StoreError);
  open();
  upgrades[1] = "UPDATE notes SET size = length(text)";
  for (int start = 0; start < 2; ++start) {
    int size = 0;
    open({.application_id = 1, .upgrades = upgrades})->query("SELECT size FROM notes").next(size);
    EXPECT_EQ(size, 4);
  }
}

}  // namespace
}  // namespace recovery::store
