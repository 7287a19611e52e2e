// What object storage does before any request is made.

#include "base/lru_cache.h"
#include "iceberg/io/reading/planned_input.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/io/stores/credentials.h"
#include "support.h"

namespace bergy {
namespace {

constexpr const char* kKey = "s3.access-key-id";

class Vending : public testing::Test {
 protected:
  Credentials With(std::vector<StorageCredential> vended) {
    const auto renew = [this]() -> std::vector<StorageCredential> {
      ++renewals_;
      if (is_down_) throw NotFound("no such table");
      return {Lasting("new", 1000)};
    };
    return {{{kKey, "own"}, {"s3.session-token", "own"}, {"s3.region", "north"}},
            std::move(vended),
            renew,
            [this] { return now_; }};
  }

  StorageCredential Lasting(const std::string& key, int64_t millis) const {
    return {"", {{kKey, key}, {"s3.session-token-expires-at-ms", std::to_string(now_ + millis)}}};
  }

  static Properties For(Credentials& credentials, const std::string& location = "s3://b/t/f") {
    return credentials.For(location, ParseObjectName(location).value());
  }

  int64_t now_ = 5000;
  int renewals_ = 0;
  bool is_down_ = false;
};

// Pitfall 60.
TEST_F(Vending, TheLongestPrefixWinsAndReplacesTheWholeIdentity) {
  Credentials credentials =
      With({{"s3://b/t/", {{kKey, "table"}}}, {"s3://b/", {{kKey, "bucket"}}}});
  EXPECT_EQ(For(credentials), (Properties{{kKey, "table"}, {"s3.region", "north"}}));
  EXPECT_EQ(For(credentials, "s3a://b/t/f").at(kKey), "table");
  EXPECT_EQ(For(credentials, "s3://b/t2/f").at(kKey), "bucket");
  EXPECT_EQ(For(credentials, "s3://c/t/f").at(kKey), "own");
}

// Pitfall 60: each request asks, so this holds in the middle of a scan.
TEST_F(Vending, ACredentialIsRenewedBeforeItExpires) {
  Credentials credentials = With({Lasting("old", 1000)});
  now_ += 400;
  EXPECT_EQ(For(credentials).at(kKey), "old");
  now_ += 200;
  EXPECT_EQ(For(credentials).at(kKey), "new");
  EXPECT_EQ(For(credentials).at(kKey), "new");
  EXPECT_EQ(renewals_, 1);
}

TEST_F(Vending, AFailedRenewalMattersOnlyOnceTheOldOneHasExpired) {
  Credentials credentials = With({Lasting("old", 10'000)});
  is_down_ = true;
  now_ += 6000;
  EXPECT_EQ(For(credentials).at(kKey), "old");
  now_ += 6000;
  EXPECT_ERROR(For(credentials), kIo, "did not renew");
}

TEST(ObjectName, NoLocationLeadsToAnotherObject) {
  EXPECT_EQ(ParseObjectName("s3n://b/p=a%23b/f").value().path(), "b/p=a%23b/f");
  EXPECT_EQ(ParseObjectName("abfss://c@a.dfs.core.windows.net/f").value().path(), "c/f");
  EXPECT_FALSE(ParseObjectName("file:///w/f"));
  EXPECT_ERROR(ParseObjectName("s3://b/t/../f"), kInvalid, "has a folder named ..");
  EXPECT_ERROR(ParseObjectName("s3://b/t//f"), kUnsupported, "two slashes");
  EXPECT_ERROR(ParseObjectName("s3://me:a/b@b/f"), kInvalid, "cannot hold a password");
  EXPECT_ERROR(ParseObjectName("hdfs://n/f"), kUnsupported, "hdfs storage is not supported");
}

TEST(PlanRequests, JoinsNearRangesAndSplitsLongOnes) {
  constexpr int64_t kFar = 10'000'000;
  EXPECT_EQ(PlanRequests({{kFar, kRequestSize + 1}, {1000, 10}, {0, 10}}),
            (std::vector<ByteRange>{{0, 1010}, {kFar, kRequestSize}, {kFar + kRequestSize, 1}}));
}

TEST(LruCache, KeepsWhatWasUsedLastWithinItsBound) {
  LruCache<const int> cache(10);
  cache.Put("a", std::make_shared<int>(1), 4);
  cache.Put("b", std::make_shared<int>(2), 4);
  EXPECT_EQ(*cache.Find("a"), 1);
  cache.Put("c", std::make_shared<int>(3), 4);
  EXPECT_FALSE(cache.Find("b"));
  EXPECT_TRUE(cache.Find("a") && cache.Find("c"));
  cache.Put("large", std::make_shared<int>(4), 11);
  EXPECT_FALSE(cache.Find("large"));
}

}  // namespace
}  // namespace bergy
