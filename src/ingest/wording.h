#pragma once

#include <string>

#include "base/error.h"
#include "ingest/options.h"

// Messages are written with the options of `bergy load`. For a query, these put SQL's in their
// place: "--skip-footer 1" becomes "skip_footer = 1".
namespace bergy::ingest {

std::string Reworded(std::string message, const ReadOptions& options);
Error Reworded(const Error& error, const ReadOptions& options);

template <typename Work>
decltype(auto) Worded(const ReadOptions& options, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Reworded(error, options);
  }
}

}  // namespace bergy::ingest
