#include "upkeep/options.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace bergy {

Options::Options(const Properties& given, std::span<const Property> known) {
  for (const auto& [key, text] : given) {
    const auto option = std::ranges::find(known, key, &Property::name);
    if (option == known.end()) {
      std::vector<std::string> names;
      for (const Property& each : known) names.emplace_back(each.name);
      const std::string suggestion = Suggestion(key, names);
      throw Invalid("there is no option {}", key)
          .WithHint(suggestion.empty() ? "the options are " + Join(names, ", ") : suggestion);
    }
    const std::string& value = values_[key] = Lower(Trim(text));
    if (const std::optional<std::string> expected = Expectation(*option, value)) {
      throw Invalid("option {} cannot be '{}': it must be {}", key, text, *expected);
    }
  }
}

std::string Options::Text(const Property& option) const {
  const auto found = values_.find(option.name);
  return found != values_.end() ? found->second : std::string(option.fallback);
}

std::optional<int64_t> Options::Integer(const Property& option) const {
  return ParseInteger(Text(option));
}

}  // namespace bergy
