#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>
#include <system_error>

#include "base/error.h"
#include "exec/tools/reports.h"
#include "frontends/cli/command.h"
#include "frontends/cli/inspect_text.h"
#include "upkeep/inspect/output.h"

namespace bergy::cli {
namespace {

constexpr const char* kInspectExamples =
    R"help(It reads only metadata. --format json gives all that it found, and csv a row for each file.

Examples:
  bergy inspect shop.orders
  bergy inspect shop.orders --column customer_id
  bergy inspect shop.orders --snapshot audit --html orders.html
  bergy inspect /data/some_table --format json)help";

struct InspectArguments {
  std::string table;
  InspectOptions options;
  std::optional<std::string> html;
  bool all = false;
};

void Write(std::ostream& stream, const std::string& text, const std::string& name) {
  if (stream << text << std::flush) return;
  throw Error(ErrorCode::kIo, "cannot write {}: {}", name, std::generic_category().message(errno));
}

Inspection Read(const InspectArguments& arguments, Context& context) {
  try {
    const Interruptible interruptible(context.session);
    return Inspect(context.session, arguments.table, arguments.options, context.output);
  } catch (const Error& error) {
    // It may quote a path or a name from the table.
    throw Error(error.code(), "{}", Visible(error.what())).WithHint(Visible(error.hint()));
  }
}

void ListFiles(const Inspection& inspection, Output& output) {
  const bool is_seen = Terminal(STDOUT_FILENO).is_present();
  const auto text = [&](const std::string& stored) { return is_seen ? Visible(stored) : stored; };
  output.Begin(
      {{"manifest"}, {"path"}, {"content"}, {"partition"}, {"rows"}, {"bytes"}, {"deleted_rows"}});
  for (const InspectedManifest& each : inspection.manifests) {
    for (const InspectedFile& file : each.files) {
      output.Row({text(each.manifest.path), text(file.path), KindOf(file),
                  text(inspection.partitions[file.partition].name), std::to_string(file.rows),
                  std::to_string(file.bytes), std::to_string(file.deleted_rows)});
    }
  }
  output.End();
}

int RunInspect(const InspectArguments& arguments, Context& context) {
  if (arguments.html == "") throw WrongUsage{"--html needs the name of a file"};
  if (arguments.html == "-" && context.format != Format::kTable)
    throw WrongUsage{"--html - and --format both ask for standard output; give --html a file"};
  const Inspection inspection = Read(arguments, context);
  if (arguments.html == "-") {
    Write(std::cout, InspectionPage(inspection), "the page");
  } else if (arguments.html) {
    const std::string page = InspectionPage(inspection);
    std::ofstream file(*arguments.html, std::ios::binary);
    Write(file, page, *arguments.html);
    context.output.Status("wrote " + *arguments.html);
  }
  if (context.format == Format::kJson) {
    Write(std::cout, InspectionJson(inspection) + '\n', "the result");
  } else if (context.format != Format::kTable) {
    ListFiles(inspection, context.output);
  } else if (!arguments.html) {
    const InspectionStyle style{.all = arguments.all, .plot = arguments.options.column.has_value()};
    Write(std::cout, InspectionText(inspection, style, Terminal(STDOUT_FILENO)), "the result");
  }
  return kDone;
}

}  // namespace

Command InspectCommand() {
  const auto arguments = std::make_shared<InspectArguments>();
  return {
      "inspect",
      "Show a table's schema, layout, history and files",
      kInspectExamples,
      {{"table", &arguments->table, "TABLE",
        "Its name, or the path of its folder or metadata file"},
       {"--html", &arguments->html, "FILE", "Write a self-contained page, with charts"},
       {"--column", &arguments->options.column, "NAME", "Plot each file's range on this column"},
       {"--snapshot", &arguments->options.snapshot, "REF",
        "A snapshot's id, a branch or a tag; else the current snapshot"},
       {"--all", &arguments->all, "", "List every snapshot, manifest and file"}},
      [arguments](Context& context) { return RunInspect(*arguments, context); }};
}

}  // namespace bergy::cli
