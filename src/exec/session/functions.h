#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exec/session/statement.h"
#include "spark/analyzer/user_functions.h"

// Functions that are written in SQL, and how a namespace's properties keep them.
namespace bergy::exec {

struct Routine : spark::UserFunction {
  Position position;
  size_t sees = 0;  // as in TemporaryView
};

struct StoredFunction {
  std::string text;  // all that follows its name in CREATE FUNCTION
  Position position;
};

// These take a function's name in lower case.
std::optional<StoredFunction> LoadFunction(const NamespaceName& owner, const std::string& name);
void StoreFunction(const NamespaceName& owner, const std::string& name,
                   const StoredFunction& function);
void RemoveFunction(const NamespaceName& owner, const std::string& name);
std::vector<std::string> ListFunctions(const NamespaceName& owner);

// In ddl/functions.cc. It takes the place of any temporary function of its name.
void RegisterFunction(SessionState& session, std::shared_ptr<const spark::PythonFunction> function);

// Whether a namespace's property holds a part of a function.
bool IsFunctionProperty(const std::string& key);

}  // namespace bergy::exec
