#include <algorithm>
#include <atomic>
#include <filesystem>
#include <limits>
#include <regex>
#include <set>

#include "base/calendar.h"
#include "base/random.h"
#include "base/search.h"
#include "base/text.h"
#include "base/utf8_check.h"
#include "iceberg/io/location.h"
#include "iceberg/io/pending_files.h"
#include "support.h"

namespace bergy {
namespace {

using Strings = std::vector<std::string>;

TEST(Text, NumbersMustBeWhole) {
  EXPECT_EQ(ParseInteger("+12"), 12);
  EXPECT_EQ(ParseInteger("-9223372036854775808"), std::numeric_limits<int64_t>::min());
  for (const char* bad : {"", "+", "+-1", "++1", " 1", "1 ", "1.0", "9223372036854775808"}) {
    EXPECT_EQ(ParseInteger(bad), std::nullopt) << bad;
  }
  EXPECT_EQ(ParseDouble("1e-2"), 0.01);
  EXPECT_EQ(ParseDouble("1e"), std::nullopt);
}

TEST(Text, SplitsJoinsAndQuotes) {
  EXPECT_EQ(Split(",a,,b", ','), (Strings{"", "a", "", "b"}));
  EXPECT_EQ(Join({"", "a", ""}, "-"), "-a-");
  EXPECT_EQ(Trim(" \ta b\n"), "a b");
  EXPECT_EQ(Quote("it's", '\''), "'it''s'");
  EXPECT_EQ(JsonString("\"\\\n\x01é"), R"("\"\\\n\u0001é")");
  EXPECT_EQ(Upper("aé") + Lower("AÉ"), "AéaÉ");
  EXPECT_EQ(Count(1, "file") + ", " + Count(0, "file"), "1 file, 0 files");
}

TEST(Text, HexGoesBothWays) {
  EXPECT_EQ(ToHex(FromHex("00fF7a").value()), "00FF7A");
  for (const char* bad : {"0", "0g", "-1", "+1"}) EXPECT_EQ(FromHex(bad), std::nullopt) << bad;
}

TEST(Text, SuggestsOnlyNearWords) {
  EXPECT_EQ(Suggestion("Custmer", {"cost", "customer"}), "did you mean customer?");
  EXPECT_EQ(Suggestion("total", {"cost", "customer"}), "");
}

TEST(Text, CountsAndCutsByCodePoints) {
  EXPECT_EQ(Utf8Length("é💰x"), 3);
  EXPECT_EQ(Utf8Prefix("é💰x", 2), "é💰");
  EXPECT_EQ(Utf8Prefix("é💰x", 0), "");
  for (const char32_t c : {0x0, 0x7F, 0x80, 0x7FF, 0x800, 0xFFFF, 0x10000, 0x10FFFF}) {
    std::string text = "é";
    AppendUtf8(text, c);
    EXPECT_EQ(text.size(), 3 + (c > 0x7F) + (c > 0x7FF) + (c > 0xFFFF));
    EXPECT_EQ(PopUtf8(text), c);
    EXPECT_EQ(text, "é");
  }
}

TEST(Text, KnowsWhatIsUtf8) {
  for (const char* text : {"", "a", "é💰x", "\xED\x9F\xBF", "\xEE\x80\x80", "\xF4\x8F\xBF\xBF"})
    EXPECT_TRUE(IsUtf8(text)) << ToHex(text);
  for (const char* text :
       {"\x80", "a\x80", "\x80z", "\xC3", "\xC3x", "\xC3\xA9\xA9", "\xC0\x80", "\xE0\x80\x80",
        "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xF0\x9F\x92\xB0\x80", "\xFF", "\xF8\x88\x80\x80\x80"})
    EXPECT_FALSE(IsUtf8(text)) << ToHex(text);
}

TEST(Calendar, DatesGoBothWaysFarFromNow) {
  for (const auto& [text, days] : {std::pair{"1969-12-31", -1},
                                   {"2000-02-29", 11016},
                                   {"0001-01-01", -719162},
                                   {"-0001-12-31", -719529},
                                   {"+10000-01-01", 2932897},
                                   {"+294247-01-10", 106751991}}) {
    EXPECT_EQ(ParseDate(text), days);
    EXPECT_EQ(FormatDate(days), text);
  }
  for (const char* bad : {"1900-02-29", "2024-13-01", "2024-00-10", "2024-01-00", "2024-01", ""}) {
    EXPECT_EQ(ParseDate(bad), std::nullopt) << bad;
  }
}

TEST(Calendar, TimestampsTakeOffsetsAndRoundDown) {
  EXPECT_EQ(ParseTimestamp("2024-01-01 20:00:00-08:00"), 1704168000000000);
  EXPECT_EQ(ParseTimestamp("1970-01-01T00:00:00.5Z"), 500000);
  EXPECT_EQ(FormatTimestamp(-10, ' '), "1969-12-31 23:59:59.99999");
  for (const char* bad : {"2024-01-01", "2024-01-01T24:00", "2024-01-01T00:00:00.1234567x",
                          "2024-01-01T00:00Z01:00", "+300000-01-01T00:00"}) {
    EXPECT_EQ(ParseTimestamp(bad), std::nullopt) << bad;
  }
}

TEST(Random, UuidsAreVersionFourAndDiffer) {
  const std::regex form("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}");
  std::set<std::string> seen;
  for (int i = 0; i < 100; ++i) {
    EXPECT_TRUE(std::regex_match(*seen.insert(RandomUuid()).first, form));
    EXPECT_GT(RandomPositiveLong(), 0);
  }
  EXPECT_EQ(seen.size(), 100);
}

TEST(Search, FindsEveryPlaceInARange) {
  for (int64_t place = 2; place <= 9; ++place) {
    EXPECT_EQ(FirstWhereNot(2, 9, [&](int64_t n) { return n < place; }), place);
  }
}

TEST(Error, KeepsItsCodeHintAndPlaceWithinAContext) {
  const Error error = NotFound("no {}", "x").WithHint("make it").At(7).Within("reading y");
  EXPECT_STREQ(error.what(), "reading y: no x");
  EXPECT_EQ(error.code(), ErrorCode::kNotFound);
  EXPECT_EQ(error.hint(), "make it");
  EXPECT_EQ(error.offset(), 7);
}

TEST(Workers, AJobRunsOnceAndNeverAfterItsOwnerIsGone) {
  std::vector<std::function<void()>> offered;
  const Workers late{2, [&](std::function<void()> work) { offered.push_back(std::move(work)); }};
  int runs = 0;
  {
    Job waited(late, [&] { ++runs; });
    const Job dropped(late, [&] { runs += 10; });
    waited.Wait();
    EXPECT_TRUE(waited.done());
    EXPECT_FALSE(waited.RunIfIdle());
  }
  ASSERT_EQ(offered.size(), 2);
  for (const auto& work : offered) work();
  EXPECT_EQ(runs, 1);
}

TEST(Workers, ParallelForVisitsEachIndexOnceOrPassesOnAnError) {
  for (const Workers& workers : {Workers{}, Threads(4)}) {
    std::vector<std::atomic<int>> visits(1000);
    ParallelFor(workers, visits.size(), [&](size_t i) { ++visits[i]; });
    EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), visits.size());
    const auto fail = [](size_t i) {
      if (i == 500) throw Corrupt("at {}", i);
    };
    EXPECT_ERROR(ParallelFor(workers, 1000, fail), kCorrupt, "at 500");
  }
}

TEST(Location, SpellingsOfOnePlaceHaveOneNormalForm) {
  for (const char* local : {"/w/t", "/w/t//", "file:/w/t", "FILE:///w/t", "file://localhost/w/t"}) {
    EXPECT_EQ(NormalForm(local), "/w/t") << local;
  }
  for (const char* relative : {"w/t", "./w/t", "././w/t/", ".//w/t"}) {
    EXPECT_EQ(NormalForm(relative), "w/t") << relative;
  }
  for (const char* root : {"/", "file:/", "file:///"}) EXPECT_EQ(NormalForm(root), "/") << root;
  EXPECT_EQ(NormalForm("s3a://b/t/"), "s3://b/t");
  EXPECT_EQ(NormalForm("/w/a%23b=x+y"), "/w/a%23b=x+y");
  EXPECT_EQ(Scheme("S3://b"), "s3");
  EXPECT_EQ(Scheme("/w/a:/b"), "");
}

TEST(Location, PathsJoinAndComeApart) {
  EXPECT_EQ(JoinPath("s3://b/", "f"), "s3://b/f");
  EXPECT_EQ(JoinPath("/", "f"), "/f");
  EXPECT_EQ(ParentOf("/w/t/") + " " + ParentOf("/w") + " " + ParentOf("w"), "/w / .");
  EXPECT_EQ(FileName("/w/t/") + FileName("u"), "tu");
  EXPECT_EQ(AbsoluteLocation("file:/w/./t/"), "file:///w/t");
  EXPECT_EQ(AbsoluteLocation("w"), "file://" + (std::filesystem::current_path() / "w").string());
  EXPECT_EQ(EscapeForPath("a#b/é z.*-_%"), "a%23b%2F%C3%A9+z.*-_%25");
}

class Storage : public testing::Test {
 protected:
  std::string At(std::string_view name) const { return JoinPath(folder_.location(), name); }

  TempFolder folder_;
  std::shared_ptr<FileIO> io_ = LocalFileIO();
  PendingFiles files_{io_};
};

TEST_F(Storage, FilesAreMadeReadListedAndDeletedUnderTheirExactNames) {
  files_.WriteFile(At("a/b/x%2Fy+z"), "hello");
  files_.WriteFile(At("a/b/c/empty"), "");
  EXPECT_EQ(folder_.Files().back(), folder_.path() + "/a/b/x%2Fy+z");
  EXPECT_EQ(io_->Open("file:" + folder_.path() + "/a/b/x%2Fy+z")->Read(1, 3), "ell");
  EXPECT_EQ(io_->ReadFile(At("a/b/c/empty")), "");
  EXPECT_EQ(io_->List(At("a/b")), Strings{"x%2Fy+z"});
  EXPECT_EQ(io_->List(At("none")), Strings{});
  io_->Delete(At("a/b/x%2Fy+z"));
  io_->Delete(At("a/b/x%2Fy+z"));
  EXPECT_EQ(folder_.Files().size(), 1);
}

TEST_F(Storage, FailuresHaveTheirOwnCodes) {
  files_.WriteFile(At("f"), "hello");
  EXPECT_ERROR(io_->Open(At("missing")), kNotFound, "/missing");
  EXPECT_ERROR(io_->Create(At("f")), kAlreadyExists, "/f");
  EXPECT_ERROR(io_->Create(At("f/g/h")), kIo, "/f/g");
  EXPECT_ERROR(io_->Open(folder_.path()), kIo, folder_.path());
  EXPECT_ERROR(io_->Open("other://b/f"), kUnsupported, "other://b/f");
  EXPECT_ERROR(io_->Open(At("f") + '\0' + "g"), kInvalid, "NUL");
  const auto file = io_->Open(At("f"));
  EXPECT_ERROR(file->Read(3, 3), kCorrupt, "cut short");
  EXPECT_ERROR(file->Read(-1, 1), kCorrupt, "cut short");
  EXPECT_ERROR(file->Read(1, std::numeric_limits<int64_t>::max()), kCorrupt, "cut short");
  std::filesystem::resize_file(folder_.path() + "/f", 2);
  EXPECT_ERROR(file->Read(0, 5), kCorrupt, "/f is cut short");
}

TEST_F(Storage, PendingFilesGoUnlessKeptAndNeverTakeAnothersFile) {
  files_.WriteFile(At("theirs"), "1");
  {
    PendingFiles mine(io_);
    mine.WriteFile(At("kept"), "2");
    mine.Keep();
    mine.Create(At("unclosed"))->Append("3");
    EXPECT_ERROR(mine.Create(At("theirs")), kAlreadyExists, "theirs");
  }
  EXPECT_EQ(io_->List(folder_.path()), (Strings{"kept", "theirs"}));
}

TEST_F(Storage, AMovedTableIsReadFromWhereItLiesAndNotWritten) {
  files_.WriteFile(At("new/data/f"), "moved");
  files_.WriteFile(At("old2/f"), "neighbour");
  const auto moved = RelocatedFileIO(io_, At("old/"), At("new"));
  EXPECT_EQ(moved->ReadFile(folder_.path() + "/old/data/f"), "moved");
  EXPECT_EQ(moved->List(At("old/data")), Strings{"f"});
  EXPECT_EQ(moved->ReadFile(At("old2/f")), "neighbour");
  EXPECT_ERROR(moved->Create(At("old/g")), kUnsupported, "read-only");
  EXPECT_ERROR(moved->Delete(At("old/data/f")), kUnsupported, "read-only");
}

}  // namespace
}  // namespace bergy
