#include "iceberg/io/stores/s3_reader.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <utility>

#include "base/error.h"
#include "base/pause.h"
#include "base/text.h"

namespace bergy {
namespace {

// After this many, and no success, the store is taken to need the SDK.
constexpr int kMostFailures = 3;

bool IsHostLabel(std::string_view text) {
  return !text.empty() &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == text.npos;
}

// Whether AWS's own settings may choose another endpoint than the region's usual one.
bool MayChooseEndpoint() {
  if (!(Variable("AWS_USE_FIPS_ENDPOINT") + Variable("AWS_USE_DUALSTACK_ENDPOINT")).empty()) {
    return true;
  }
  const std::string named = Variable("AWS_CONFIG_FILE");
  std::ifstream config(named.empty() ? Variable("HOME") + "/.aws/config" : named);
  for (std::string line; std::getline(config, line);) {
    if (line.find("endpoint") != std::string::npos) return true;
  }
  return false;
}

bool IsUsualRegion(const std::string& region) {
  constexpr std::array kAreas = {"af", "ap", "ca", "eu", "il", "me", "mx", "sa", "us"};
  const std::vector<std::string> parts = Split(region, '-');
  return IsHostLabel(region) && parts.size() == 3 && std::ranges::count(kAreas, parts[0]) > 0;
}

// Empty if it takes the SDK to tell. A name with "--" is that of a special kind of bucket.
std::string BucketUrl(const std::string& bucket, const S3Settings& settings) {
  const bool is_plain = IsHostLabel(bucket) && bucket.find("--") == std::string::npos;
  if (!settings.endpoint) {
    if (!is_plain || !IsUsualRegion(settings.region) || MayChooseEndpoint()) return "";
    return fmt::format("https://{}.s3.{}.amazonaws.com", bucket, settings.region);
  }
  const auto& [scheme, rest] = *settings.endpoint;
  if (!settings.has_bucket_in_host) {
    return fmt::format("{}://{}/{}", scheme, rest, PercentEncode(bucket));
  }
  // An address that ends in a digit has no names below it.
  const std::string_view host = std::string_view(rest).substr(0, rest.find_first_of(":/"));
  const bool is_named = !host.empty() && host.back() >= 'a' && host.back() <= 'z';
  return is_plain && is_named ? fmt::format("{}://{}.{}", scheme, bucket, rest) : "";
}

Transport TransportFor(const S3Settings& settings) {
  const auto millis = [](double seconds) {
    return static_cast<int64_t>(1000 * (seconds > 0 ? seconds : 30));
  };
  return {.connect_timeout_ms = millis(settings.connect_seconds),
          .idle_timeout_ms = millis(settings.request_seconds),
          .idle_timeout_setting = "s3.request-timeout",
          .uses_system_proxy = false,
          .decompresses = false};
}

// Nothing unless the reply is whole, and says which bytes of which object it holds.
std::optional<S3Reader::Piece> PieceOf(HttpReply& reply) {
  std::string range = reply.headers["content-range"];  // as in "bytes 0-9/100"
  std::ranges::replace_if(range, [](char c) { return c == '-' || c == '/'; }, ' ');
  const std::vector<std::string> parts = Split(range, ' ');
  if (reply.status != 206 || parts.size() != 4) return std::nullopt;
  const int64_t first = ParseInteger(parts[1]).value_or(-1);
  const int64_t last = ParseInteger(parts[2]).value_or(-1);
  const int64_t size = ParseInteger(parts[3]).value_or(-1);
  if (first < 0 || last < first || size <= last || last - first + 1 != std::ssize(reply.body)) {
    return std::nullopt;
  }
  return S3Reader::Piece{std::move(reply.body), first, size, reply.headers["etag"]};
}

// S3's name for an error, such as AccessDenied.
std::string CodeOf(std::string_view body) {
  constexpr std::string_view kTag = "<Code>";
  const size_t start = body.find(kTag);
  if (start == body.npos) return "";
  body = body.substr(start + kTag.size(), 64);
  return std::string(body.begin(), std::ranges::find_if(body, [](char c) { return c < 'A'; }));
}

}  // namespace

std::shared_ptr<S3Reader> S3Reader::For(const std::string& bucket, const S3Settings& settings) {
  if (!settings.role.empty() || !settings.proxy.empty()) return nullptr;
  std::string url = BucketUrl(bucket, settings);
  if (url.empty()) return nullptr;
  if (!settings.is_anonymous && settings.keys.id.empty() && DefaultAwsKeys().id.empty()) {
    return nullptr;
  }
  return std::make_shared<S3Reader>(std::move(url), settings);
}

S3Reader::S3Reader(std::string url, const S3Settings& settings)
    : url_(std::move(url)), settings_(settings), http_(TransportFor(settings), nullptr) {}

HttpReply S3Reader::Get(const std::string& key, Properties headers) {
  HttpRequest request{"GET", url_, "", true, std::move(headers)};
  for (const std::string& part : Split(key, '/')) request.url += '/' + PercentEncode(part);
  if (!settings_.is_anonymous) {
    request.signing = Signing{settings_.region, "s3",
                              settings_.keys.id.empty() ? DefaultAwsKeys() : settings_.keys};
  }
  return http_.Send(request);
}

std::optional<S3Reader::Piece> S3Reader::Tail(const std::string& key, int64_t length) {
  if (key.empty() || (!has_worked_ && failures_ >= kMostFailures)) return std::nullopt;
  HttpReply reply = Get(key, {{"range", fmt::format("bytes=-{}", length)}});
  std::optional<Piece> tail = PieceOf(reply);
  // A weak ETag matches nothing.
  if (tail && tail->etag.starts_with('"') &&
      tail->offset + std::ssize(tail->bytes) == tail->object_size) {
    has_worked_ = true;
    return tail;
  }
  if (reply.status != 404) ++failures_;
  return std::nullopt;
}

std::string S3Reader::Read(const std::string& key, const std::string& etag, int64_t offset,
                           int64_t length) {
  const std::string range = fmt::format("bytes={}-{}", offset, offset + length - 1);
  for (int64_t retries = 0;; ++retries) {
    HttpReply reply = Get(key, {{"range", range}, {"if-match", etag}});
    std::optional<Piece> piece = PieceOf(reply);
    const int status = reply.status;
    if (status == 412 || (piece && piece->etag != etag)) {
      throw Error(ErrorCode::kIo, "it was replaced while it was being read")
          .WithHint("run the statement again");
    }
    if (piece && piece->offset == offset && std::ssize(piece->bytes) == length) {
      return std::move(piece->bytes);
    }
    if (status == 404) throw NotFound("there is no such file");
    const bool may_pass = status == 0 || status == 408 || status == 429 || status >= 500;
    if (may_pass && retries < settings_.retries) {
      Sleep(PauseBeforeRetry(retries, settings_.shortest_wait_ms, settings_.longest_wait_ms), {});
      continue;
    }
    if (status == 0) throw Error(ErrorCode::kIo, "{}", reply.failure);
    if (status < 300) throw Error(ErrorCode::kIo, "the store sent other bytes than were asked for");
    throw Error(ErrorCode::kIo, "the store answered {}",
                Trim(fmt::format("{} {}", status, CodeOf(reply.body))));
  }
}

}  // namespace bergy
