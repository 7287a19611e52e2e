#pragma once

#include "base/error.h"

// A stored view must open in every later release, though an earlier one took SQL that Spark
// refuses. Such SQL keeps its meaning there, and is an error everywhere else.
namespace bergy::spark {

// Whether this thread is analyzing the text of a view that is already stored.
inline thread_local bool in_stored_view = false;

// Throws, unless within such a view.
inline void RefuseLikeSpark(const Error& error) {
  if (!in_stored_view) throw Error(error);
}

}  // namespace bergy::spark
