#pragma once

#include <vector>

#include "ingest/text/profile.h"

// What follows from the profile of rows.
namespace bergy::ingest {

// Gives each column of one file its convention: from the options, else from its own values, else
// from the file's other columns. `delimiter` is 0 for JSON.
void SettleConventions(Profile& rows, const File& file, char delimiter, const Context& context);

// The fields that the rows have. One that is not known gets a type that holds every value exactly,
// which is a string if no other does, and unknown if there are no values.
std::vector<Field> InferFields(const Profile& rows, const Context& context);

}  // namespace bergy::ingest
