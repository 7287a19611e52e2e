#include "spark/parser/grouping.h"

#include <algorithm>

#include "spark/parser/grammar.h"

namespace bergy::spark {
namespace {

using Set = std::vector<size_t>;
using Sets = std::vector<Set>;

constexpr size_t kMostSets = 4096;

// Each of the one with each of the other.
Sets Product(const Sets& left, const Sets& right) {
  if (left.size() * right.size() > kMostSets)
    throw Invalid("GROUP BY has more than {} grouping sets", kMostSets);
  Sets all;
  for (const Set& first : left) {
    for (const Set& second : right) {
      Set& both = all.emplace_back(first);
      both.insert(both.end(), second.begin(), second.end());
    }
  }
  return all;
}

class GroupingParser {
 public:
  explicit GroupingParser(TokenStream& in) : in_(in) {}

  plan::Grouping Parse() {
    Sets sets = {{}};
    Sets plain;
    bool has_sets = false;
    do {
      if (std::optional<Sets> more = Analytics()) {
        has_sets = true;
        sets = Product(sets, *more);
        continue;
      }
      plain.push_back({Key()});
      for (Set& set : sets) set.push_back(plain.back()[0]);
    } while (in_.Accept(","));
    if (has_sets) {
      grouping_.sets = std::move(sets);
    } else if (in_.At("GROUPING SETS")) {
      grouping_.listed = std::exchange(grouping_.keys, {});
      grouping_.sets = *Analytics();
    } else if (const auto words = in_.AcceptAny("WITH ROLLUP|WITH CUBE")) {
      grouping_.sets = words == "WITH CUBE" ? Cube(plain) : Rollup(plain);
    }
    return std::move(grouping_);
  }

 private:
  size_t Key() {
    grouping_.keys.push_back(ParseExpression(in_));
    return grouping_.keys.size() - 1;
  }

  // (a, b), () or a
  Set Part() {
    if (in_.Accept("( )")) return {};
    const size_t key = Key();
    const auto* call = grouping_.keys[key].If<plan::Call>();
    if (call == nullptr || !call->is_operator || call->name != "struct") return {key};
    std::vector<plan::Expression> members = std::move(grouping_.keys[key].children);
    grouping_.keys.pop_back();
    Set set;
    for (plan::Expression& member : members) {
      set.push_back(grouping_.keys.size());
      grouping_.keys.push_back(std::move(member));
    }
    return set;
  }

  std::optional<Sets> Analytics() {
    const TokenStream::Nesting nesting(in_);
    const auto opening = in_.AcceptAny("ROLLUP (|CUBE (|GROUPING SETS (");
    if (!opening) return std::nullopt;
    const bool lists = opening == "GROUPING SETS (";
    Sets parts;
    do {
      if (!lists && in_.At("( )")) throw in_.Expected("a key");
      std::optional<Sets> inner = lists ? Analytics() : std::nullopt;
      std::ranges::move(inner ? *inner : Sets{Part()}, std::back_inserter(parts));
    } while (in_.Accept(","));
    in_.Expect(")");
    return lists ? parts : opening == "CUBE (" ? Cube(parts) : Rollup(parts);
  }

  TokenStream& in_;
  plan::Grouping grouping_;
};

}  // namespace

Sets Cube(const Sets& parts) {
  Sets all = {{}};
  for (const Set& part : parts) all = Product(all, {part, {}});
  return all;
}

Sets Rollup(const Sets& parts) {
  Sets all = {{}};
  for (const Set& part : parts) all.insert(all.begin(), Product({all[0]}, {part})[0]);
  return all;
}

plan::Grouping ParseGrouping(TokenStream& in) {
  return Placed(in.offset(), [&] { return GroupingParser(in).Parse(); });
}

}  // namespace bergy::spark
