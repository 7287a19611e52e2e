// from_xml, to_xml and schema_of_xml. An element's members are its attributes, its child elements
// and its own text, and each has a field's name.

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <sstream>

#include "base/text.h"
#include "spark/functions/formats/inference.h"
#include "spark/functions/formats/record_parser.h"
#include "spark/functions/formats/records.h"
#include "spark/functions/formats/xml.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using List = Literal::List;

struct XmlFormat : RecordFormat {
  XmlFormat(const Literal* options, const Zone& session) : RecordFormat(options, session) {
    RefuseOption("rowValidationXSDPath");
    if (text_name.empty() || text_name == attribute_prefix)
      throw Invalid("the option valueTag cannot be empty, or the same as attributePrefix");
  }

  std::string attribute_prefix = Option("attributePrefix").value_or("_");
  std::string text_name = Option("valueTag").value_or("_VALUE");
  std::string wildcard = Option("wildcardColName").value_or("xs_any");
  std::optional<std::string> null = Option("nullValue");
  bool has_attributes = !Flag("excludeAttribute", false);
  bool has_namespaces = !Flag("ignoreNamespace", false);
  bool trims = Flag("ignoreSurroundingSpaces", true);
  bool infers_decimals = Flag("prefersDecimal", false);

  std::string row_name = Option("rowTag").value_or("ROW");
  std::string item_name = Option("arrayElementName").value_or("item");
  std::string indent = Option("indent").value_or("    ");
  bool checks_names = Flag("validateName", true);
};

// An element, or else text.
struct Member {
  std::string name;
  pugi::xml_node element;
  std::string text;
};

std::vector<Member> MembersOf(pugi::xml_node element, const XmlFormat& format) {
  const auto name = [&](std::string_view whole) {
    return std::string(format.has_namespaces ? whole : whole.substr(whole.rfind(':') + 1));
  };
  std::vector<Member> members;
  for (const pugi::xml_attribute attribute : element.attributes()) {
    if (format.has_attributes)
      members.push_back({format.attribute_prefix + name(attribute.name()), {}, attribute.value()});
  }
  std::string text;
  const auto end_text = [&] {
    if (!Trim(text).empty()) members.push_back({format.text_name, {}, text});
    text.clear();
  };
  for (const pugi::xml_node child : element) {
    if (child.type() == pugi::node_element) {
      end_text();
      members.push_back({name(child.name()), child, ""});
    } else if (child.type() != pugi::node_comment) {
      text += child.value();
    }
  }
  end_text();
  return members;
}

bool HasElements(pugi::xml_node element) {
  return std::any_of(element.begin(), element.end(),
                     [](pugi::xml_node child) { return child.type() == pugi::node_element; });
}

// All that is within a member, with the markup of any elements. Nothing if it stands for NULL.
std::optional<std::string> ContentOf(const Member& member, const XmlFormat& format) {
  std::string text = member.text;
  for (const pugi::xml_node child : member.element) {
    if (child.type() == pugi::node_element) {
      std::ostringstream markup;
      child.print(markup, "", pugi::format_raw | pugi::format_no_empty_element_tags);
      text += markup.str();
    } else if (child.type() != pugi::node_comment) {
      text += child.value();
    }
  }
  if (format.trims) text = std::string(Trim(text));
  return text == format.null ? std::nullopt : std::optional(std::move(text));
}

// A member that does not fit its type is left out of the record.
class XmlRecordReader {
 public:
  explicit XmlRecordReader(const XmlFormat& format) : format_(format) {}

  bool is_whole() const { return is_whole_; }

  Literal Record(pugi::xml_node element, const DataType& type) {
    std::vector<List> found(type.children.size());
    for (const Member& member : MembersOf(element, format_)) {
      size_t field = Find(type, member.name);
      if (field == found.size() && member.element) field = Find(type, format_.wildcard);
      if (field == found.size()) continue;
      std::optional<Literal> value = Read(member, type.children[field]);
      is_whole_ = is_whole_ && value;
      if (value) found[field].push_back(*std::move(value));
    }
    List values(found.size());
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i].empty()) continue;
      const bool repeats = type.children[i].kind == kArray;
      values[i] = repeats ? Literal(std::move(found[i])) : std::move(found[i].back());
    }
    return Literal(std::move(values));
  }

 private:
  // The same letter case is preferred.
  static size_t Find(const DataType& record, const std::string& name) {
    auto found = std::ranges::find(record.names, name);
    if (found == record.names.end()) {
      found = std::ranges::find_if(
          record.names, [&](const std::string& each) { return EqualsIgnoreCase(each, name); });
    }
    return found - record.names.begin();
  }

  // For an array, one of its elements.
  std::optional<Literal> Read(const Member& member, const DataType& type) {
    if (type.kind == kArray) return Read(member, type.children[0]);
    if (type.is_nested() && !member.element) return std::nullopt;
    if (type.kind == kStruct) return Record(member.element, type);
    if (type.kind == kMap) return Entries(member.element, type.children[1]);
    const std::optional<std::string> text = ContentOf(member, format_);
    if (!text || (text->empty() && type.kind != kString)) return Literal();
    if (type.kind == kBoolean && (text == "0" || text == "1")) return Literal(text == "1");
    return format_.Read(*text, type);
  }

  // The last of a name counts.
  std::optional<Literal> Entries(pugi::xml_node element, const DataType& type) {
    if (!element.first_child()) return Literal();
    List entries;
    std::map<std::string, size_t> places;
    for (const Member& member : MembersOf(element, format_)) {
      std::optional<Literal> value = Read(member, type);
      if (!value) return std::nullopt;
      const auto [place, is_new] = places.emplace(member.name, entries.size() + 1);
      if (is_new) entries.insert(entries.end(), {member.name, Literal()});
      entries[place->second] = *std::move(value);
    }
    return Literal(std::move(entries));
  }

  const XmlFormat& format_;
  bool is_whole_ = true;
};

// Only a struct's field can repeat.
void RequireReadable(const DataType& type) {
  if (type.kind == kMap && type.children[0].kind != kString) {
    throw Invalid("the keys of a map in XML are strings, so it cannot be a {}", ToString(type))
        .As("DATATYPE_MISMATCH.INVALID_XML_MAP_KEY_TYPE");
  }
  const bool has_bare_array =
      (type.kind == kMap || type.kind == kArray) && type.children.back().kind == kArray;
  if (has_bare_array || type.kind == kVariant || type.kind == kBinary || type.kind == kSpatial)
    throw Unsupported("from_xml does not support type {}", ToString(type));
  std::ranges::for_each(type.children, RequireReadable);
}

void BindFromXml(Binding& call) {
  RequireReadable(call.types[1]);
  BindSchema(call, BindFormat<XmlFormat>(call, 2), true);
}

Literal FromXml(std::string_view text, const Literal& /*schema*/, const Literal* options,
                Call& call) {
  const auto& format = FormatOf<XmlFormat>(call, options);
  pugi::xml_document document;
  const pugi::xml_node root = ParseXml(text, document);
  XmlRecordReader reader(format);
  Literal record = reader.Record(root, call.result);
  if (root && reader.is_whole()) return record;
  return format.Malformed(std::move(record), call.result, text);
}

class XmlRecordWriter {
 public:
  explicit XmlRecordWriter(const XmlFormat& format) : format_(format) {}

  std::string Take() { return std::move(out_); }

  void Element(const std::string& name, const Literal& value, const DataType& type) {
    if (value.is_null() && !format_.null) return;
    if (name == format_.text_name) return Content(value, type);
    EndStartTag();
    if (depth_ > 0) NewLine();
    out_ += '<' + Checked(name);
    is_in_tag_ = true;
    ++depth_;
    Content(value, type);
    --depth_;
    if (std::exchange(is_in_tag_, false)) {
      out_ += "/>";
    } else {
      if (is_after_element_) NewLine();
      out_ += "</" + name + '>';
    }
    is_after_element_ = true;
  }

 private:
  void Content(const Literal& value, const DataType& type) {
    if (type.kind == kVariant) throw Unsupported("to_xml does not support type variant");
    if (value.is_null() || !type.is_nested()) {
      EndStartTag();
      AppendEscaped(TextOf(value, type), false);
      is_after_element_ = false;
      return;
    }
    for (const bool attributes : {true, false}) {
      for (size_t i = 0; i < value.list().size(); ++i) {
        const std::string name = type.kind == kStruct ? type.names[i]
                                 : type.kind == kMap  ? TextOf(value.list()[i++], type.children[0])
                                                      : format_.item_name;
        const bool is_attribute =
            name.starts_with(format_.attribute_prefix) && name != format_.text_name;
        if (is_attribute != attributes) continue;
        const DataType& part = type.children[i % type.children.size()];
        attributes ? Attribute(name, value.list()[i], part) : Elements(name, value.list()[i], part);
      }
    }
  }

  void Elements(const std::string& name, const Literal& value, const DataType& type) {
    if (type.kind != kArray || value.is_null()) return Element(name, value, type);
    for (const Literal& item : value.list()) Element(name, item, type.children[0]);
  }

  void Attribute(const std::string& name, const Literal& value, const DataType& type) {
    if (value.is_null() && !format_.null) return;
    if (!is_in_tag_) throw Invalid("the attribute {} comes after its element's content", name);
    out_ += ' ' + Checked(name.substr(format_.attribute_prefix.size())) + "=\"";
    AppendEscaped(TextOf(value, type), true);
    out_ += '"';
  }

  std::string TextOf(const Literal& value, const DataType& type) const {
    return value.is_null() ? format_.null.value_or("") : format_.Write(value, type);
  }

  std::string Checked(std::string name) const {
    const auto starts = [](unsigned char c) { return std::isalpha(c) != 0 || c == '_' || c > 127; };
    const auto goes_on = [&](unsigned char c) {
      return starts(c) || std::isdigit(c) != 0 || c == '-' || c == '.' || c == ':';
    };
    if (format_.checks_names && !(starts(name[0]) && std::ranges::all_of(name, goes_on)))
      throw Invalid("'{}' cannot be a name in XML", name);
    return name;
  }

  void AppendEscaped(std::string_view text, bool in_attribute) {
    for (const char c : text) {
      const bool is_control = static_cast<uint8_t>(c) < ' ';
      if (is_control && c != '\t' && c != '\n' && c != '\r')
        throw Invalid("XML cannot hold the character U+{:04X}", int{c});
      if (c == '<' || c == '&') {
        out_ += c == '<' ? "&lt;" : "&amp;";
      } else if (in_attribute ? c == '"' : c == '>' && out_.ends_with(']')) {
        out_ += in_attribute ? "&quot;" : "&gt;";
      } else if (is_control && (in_attribute || c == '\r')) {
        out_ += fmt::format("&#x{:x};", int{c});
      } else {
        out_ += c;
      }
    }
  }

  void EndStartTag() {
    if (std::exchange(is_in_tag_, false)) out_ += '>';
  }

  void NewLine() {
    if (!format_.indent.empty()) out_ += '\n';
    for (size_t i = 0; i < depth_; ++i) out_ += format_.indent;
  }

  const XmlFormat& format_;
  std::string out_;
  size_t depth_ = 0;
  bool is_in_tag_ = false;
  bool is_after_element_ = false;
};

std::string ToXml(const Literal& record, const Literal* options, Call& call) {
  const auto& format = FormatOf<XmlFormat>(call, options);
  if (format.attribute_prefix.empty()) throw Invalid("to_xml needs an attributePrefix");
  XmlRecordWriter writer(format);
  writer.Element(format.row_name, record, call.types[0]);
  // Spark ends the line only when it does not indent.
  return writer.Take() + (format.indent.empty() ? "\n" : "");
}

DataType InferText(const std::optional<std::string>& text, const XmlFormat& format) {
  if (!text || text->empty()) return {};
  if (format.Read(*text, {kLong})) return {kLong};
  if (const auto decimal = format.infers_decimals ? DecimalTypeOf(*text) : std::nullopt)
    return *decimal;
  // A cast reads a date from the start of a timestamp, and Java a double that ends in D or F.
  const bool has_time = !format.Option("dateFormat") && text->find(':') != std::string::npos;
  const bool has_suffix = std::string_view("dDfF").find(text->back()) != std::string::npos;
  for (const Kind kind : {kDouble, kBoolean, kDate, kInstant}) {
    if ((kind == kDate && has_time) || (kind == kDouble && has_suffix)) continue;
    if (format.Read(*text, {kind})) return {kind};
  }
  return {kString};
}

// While types are inferred, an element's own text has this name, whatever the options say.
constexpr const char* kOwnText = "";

// A member that repeats only in some places is an array, and bare text fits a struct's own.
DataType MergeUnlike(const DataType& a, const DataType& b) {
  if (a.kind == kArray || b.kind == kArray)
    return Merged(a.kind == kArray ? a : ArrayOf(a), b.kind == kArray ? b : ArrayOf(b),
                  MergeUnlike);
  if (b.kind == kStruct) return MergeUnlike(b, a);
  if (a.kind == kStruct && std::ranges::count(a.names, kOwnText) > 0)
    return Merged(a, StructOf({kOwnText}, {b}), MergeUnlike);
  return WiderOrString(a, b);
}

DataType InferRecord(pugi::xml_node element, const XmlFormat& format) {
  DataType record{kStruct};
  std::set<std::string> seen;
  for (const Member& member : MembersOf(element, format)) {
    const bool is_record =
        HasElements(member.element) || (format.has_attributes && member.element.first_attribute());
    DataType type = is_record ? InferRecord(member.element, format)
                              : InferText(ContentOf(member, format), format);
    if (!seen.insert(member.name).second) type = ArrayOf(std::move(type));
    DataType& field = FieldOf(record, member.name == format.text_name ? kOwnText : member.name);
    field = Merged(std::move(field), type, MergeUnlike);
  }
  return record;
}

void NameOwnText(DataType& type, const std::string& name) {
  for (DataType& child : type.children) NameOwnText(child, name);
  if (type.kind != kStruct || type.names.empty() || type.names[0] != kOwnText) return;
  DataType text = std::move(type.children[0]);
  type.names.erase(type.names.begin());
  type.children.erase(type.children.begin());
  FieldOf(type, name) = std::move(text);
}

std::string SchemaOfXml(std::string_view text, const Literal* options, Call& call) {
  const auto& format = FormatOf<XmlFormat>(call, options);
  pugi::xml_document document;
  const pugi::xml_node root = ParseXml(text, document);
  if (!root) throw Invalid("'{}' is not valid XML", Utf8Prefix(text, 200));
  DataType type = InferRecord(root, format);
  NameOwnText(type, format.text_name);
  return SchemaText(SettledType(std::move(type), false));
}

class XmlFileParser final : public RecordParser {
 public:
  XmlFileParser(const Literal& options, const Zone& session) : format_(&options, session) {}

  bool Infer(std::string_view record, DataType& row) override {
    const pugi::xml_node root = ParseXml(record, document_);
    row = Merged(std::move(row), InferRecord(root, format_), MergeUnlike);
    return !root.empty();
  }

  DataType Settled(DataType row) const override {
    NameOwnText(row, format_.text_name);
    return SettledType(std::move(row), false);
  }

  void RequireReadable(const DataType& row) const override { spark::RequireReadable(row); }

  void Parse(std::string_view record, const DataType& row, const std::vector<bool>& /*wanted*/,
             const Visit& visit) override {
    const pugi::xml_node root = ParseXml(record, document_);
    XmlRecordReader reader(format_);
    List values = reader.Record(root, row).list();
    visit(values, root && reader.is_whole());
  }

 private:
  const XmlFormat format_;
  pugi::xml_document document_;
};

constexpr auto kXmlRecords = std::to_array<Function>({
    Typed<FromXml>("from_xml", kReaderSignature, {.refine = BindFromXml, .nulls = Nulls::kSeen}),
    Typed<ToXml>("to_xml", kWriterSignature, {.refine = BindStructWriter<XmlFormat>}),
    Typed<SchemaOfXml>("schema_of_xml", kSampleSignature, {.refine = BindSample<XmlFormat>}),
});

}  // namespace

std::unique_ptr<RecordParser> MakeXmlParser(const Literal& options, const Zone& session) {
  return std::make_unique<XmlFileParser>(options, session);
}

std::span<const Function> XmlRecords() { return kXmlRecords; }

}  // namespace bergy::spark
