#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/type.h>

#include <cstring>

#include "frontends/python/bindings.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy::python {
namespace {

constexpr const char* kStreamName = "arrow_array_stream";

unsigned long main_thread = 0;

// `fill` exports to the structure, which the capsule releases unless a reader has moved from it.
template <typename Structure, typename Fill>
nb::capsule Capsule(const char* name, const Fill& fill) {
  auto owned = std::make_unique<Structure>();
  CheckArrow(fill(owned.get()));
  return {owned.release(), name, [](void* pointer) noexcept {
            const std::unique_ptr<Structure> structure(static_cast<Structure*>(pointer));
            if (structure->release != nullptr) structure->release(structure.get());
          }};
}

nb::capsule SchemaCapsule(const arrow::Schema& schema) {
  return Capsule<ArrowSchema>("arrow_schema",
                              [&](ArrowSchema* out) { return arrow::ExportSchema(schema, out); });
}

nb::capsule StreamCapsule(const std::shared_ptr<arrow::RecordBatchReader>& reader) {
  return Capsule<ArrowArrayStream>(kStreamName, [&](ArrowArrayStream* out) {
    return arrow::ExportRecordBatchReader(reader, out);
  });
}

// Another library pulls these rows, on any thread, with or without the GIL.
class ForeignReader final : public arrow::RecordBatchReader {
 public:
  explicit ForeignReader(const api::Rows& rows) : inner_(FreedUnlocked(rows.Reader(Poll))) {}

  std::shared_ptr<arrow::Schema> schema() const override { return inner_->schema(); }

  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    const Unlocked unlocked;
    return inner_->ReadNext(batch);
  }

 private:
  // No exception can pass that library, so Ctrl-C is raised again once it has returned.
  static void Poll() {
    if (PyThread_get_thread_ident() != main_thread) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() == 0) return;
    if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0) PyErr_SetInterrupt();
    PyErr_Clear();
    throw Error(ErrorCode::kCancelled, "interrupted");
  }

  std::shared_ptr<arrow::RecordBatchReader> inner_;
};

struct RowsHandle {
  std::shared_ptr<const api::Rows> rows;
};

struct CursorHandle {
  std::shared_ptr<api::Cursor> cursor;
};

struct CollectedHandle {
  std::shared_ptr<arrow::RecordBatchReader> batches;
};

struct BatchHandle {
  std::shared_ptr<arrow::RecordBatch> batch;
};

}  // namespace

nb::object Wrap(std::shared_ptr<const api::Rows> rows) {
  return rows ? nb::cast(RowsHandle{FreedUnlocked(std::move(rows))}) : nb::none();
}

nb::tuple Wrap(api::Reply reply) {
  return nb::make_tuple(reply.messages, reply.warnings, Wrap(std::move(reply.rows)),
                        reply.changed_rows);
}

ArrowArrayStream* StreamIn(const nb::capsule& capsule) {
  if (capsule.name() == nullptr || std::strcmp(capsule.name(), kStreamName) != 0)
    throw Invalid("__arrow_c_stream__ gave something other than a stream");
  return static_cast<ArrowArrayStream*>(capsule.data());
}

void BindRows(nb::module_& module) {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));

  nb::class_<BatchHandle>(module, "Batch")
      .def(
          "__arrow_c_array__",
          [](const BatchHandle& self, nb::handle /*requested_schema*/) {
            return nb::make_tuple(SchemaCapsule(*self.batch->schema()),
                                  Capsule<ArrowArray>("arrow_array", [&](ArrowArray* out) {
                                    return arrow::ExportRecordBatch(*self.batch, out);
                                  }));
          },
          nb::arg("requested_schema").none() = nb::none());

  nb::enum_<api::TextLayout>(module, "TextLayout")
      .value("usual", api::TextLayout::kUsual)
      .value("large_offsets", api::TextLayout::kLargeOffsets)
      .value("views", api::TextLayout::kViews);

  nb::class_<CollectedHandle>(module, "Collected")
      .def(
          "__arrow_c_stream__",
          [](const CollectedHandle& self, nb::handle /*requested_schema*/) {
            return StreamCapsule(self.batches);
          },
          nb::arg("requested_schema").none() = nb::none());

  nb::class_<CursorHandle>(module, "Cursor")
      .def("next",
           [](const CursorHandle& self) -> std::optional<BatchHandle> {
             const Unlocked unlocked;
             auto batch = self.cursor->Next(CheckSignals);
             return batch ? std::optional(BatchHandle{std::move(batch)}) : std::nullopt;
           })
      .def("close", [](CursorHandle& self) { self.cursor = nullptr; });

  nb::class_<RowsHandle>(module, "Rows")
      .def("names", [](const RowsHandle& self) { return self.rows->schema()->field_names(); })
      .def("open",
           [](const RowsHandle& self) { return CursorHandle{FreedUnlocked(self.rows->Open())}; })
      .def("collect",
           [](const RowsHandle& self, api::TextLayout layout) {
             const Unlocked unlocked;
             return CollectedHandle{self.rows->Collect(layout, CheckSignals)};
           })
      .def("preview",
           [](const RowsHandle& self, int64_t count) {
             const Unlocked unlocked;
             return self.rows->Preview(count, CheckSignals);
           })
      .def("__arrow_c_schema__",
           [](const RowsHandle& self) { return SchemaCapsule(*self.rows->schema()); })
      .def("stream", [](const RowsHandle& self) {
        return StreamCapsule(std::make_shared<ForeignReader>(*self.rows));
      });
}

}  // namespace bergy::python
