#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "frontends/api/client.h"
#include "frontends/python/waiting.h"

// The module bergy._native, which python/bergy/_native.pyi describes.
namespace bergy::python {

struct ClientHandle {
  std::shared_ptr<api::Client> client;
};

// A Rows, or None.
nb::object Wrap(std::shared_ptr<const api::Rows> rows);

// (messages, warnings, rows, changed_rows)
nb::tuple Wrap(api::Reply reply);

// The stream in a capsule of the Arrow PyCapsule interface.
ArrowArrayStream* StreamIn(const nb::capsule& capsule);

void BindRows(nb::module_& module);
void BindCluster(nb::module_& module);

}  // namespace bergy::python
