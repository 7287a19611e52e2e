#pragma once

#include <span>
#include <string_view>

// The functions that the translator builds from others, because they take clauses or lambdas, or
// do not compute all their arguments.
namespace bergy::sql {

inline constexpr int kAnyCount = -1;

struct Rewrite {
  std::string_view names;  // separated by spaces
  int arguments;
  // The engine's SQL, in which #name( starts a call of the dialect's, $(x AS T) is Spark's cast,
  // and:
  //   $0 to $9  are arguments, and $* is all of them
  //   $t        is some value of the first argument's type, outside an aggregate
  //   $d $o $i  are where DISTINCT, ORDER BY and IGNORE NULLS go
  //   $@        is where FILTER and OVER go; $! also filters out NULLs of the first argument
  //   $p $q     name the parameters of a lambda
  //   $n        is now
  std::string_view sql;
  // What the parameters of the user's lambda stand for, with '|' between them and ';' before those
  // of a second lambda.
  std::string_view parameters;
};

struct RewriteGroup {
  std::string_view title;
  std::span<const Rewrite> rewrites;
};

std::span<const RewriteGroup> RewriteGroups();

// Throws kUnsupported if Spark has this function, and the engine's of that name is another.
void RefuseNamesake(std::string_view name);

// Whether `name` is one of the words of `names`.
bool IsAmong(std::string_view name, std::string_view names);

}  // namespace bergy::sql
