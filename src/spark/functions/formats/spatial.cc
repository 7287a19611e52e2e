// A geometry or a geography is its well-known binary form. Its type has the reference system.

#include <array>

#include "base/scanner.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/well_known_binary.h"

namespace bergy::spark {
namespace {

constexpr int32_t kDefaultSrid = 4326;  // OGC:CRS84, which a type need not name
constexpr int32_t kWebMercator = 3857;

DataType SpatialType(std::string name) {
  return {.kind = Kind::kSpatial, .names = {std::move(name)}};
}

bool IsGeography(const DataType& type) { return ToString(type).starts_with("geography"); }

// A NULL is taken for a geometry.
void BindShape(Binding& call) {
  if (call.types[0].kind == Kind::kNull) call.types[0] = SpatialType("geometry");
  if (call.types[0].kind != Kind::kSpatial)
    throw call.Mismatch().WithHint("it takes a geometry or a geography");
}

std::string_view Same(std::string_view shape) { return shape; }

std::string_view FromBinary(std::string_view bytes) {
  if (IsWellKnownBinary(bytes)) return bytes;
  throw Invalid("X'{}' is not a shape in well-known binary form", ToHex(bytes.substr(0, 40)));
}

int32_t SridOf(std::string_view /*shape*/, Call& call) {
  const std::string& name = call.types[0].names[0];
  Scanner in{name};
  in.Until("(");
  if (!in.Accept("(") || in.Accept("OGC:CRS84")) return kDefaultSrid;
  const auto srid = in.Accept("srid:") || in.Accept("EPSG:") ? in.Number(1, 9) : std::nullopt;
  if (!srid) throw Invalid("the reference system of {} has no SRID", name);
  return static_cast<int32_t>(*srid);
}

void BindSrid(Binding& call) {
  BindShape(call);
  call.result = call.types[0];
  const std::optional<Literal> given = call.Constant(1);
  if (!given) throw Unsupported("st_setsrid is supported only with a constant SRID");
  if (given->is_null()) return;
  const int64_t srid = given->integer();
  const bool is_geography = IsGeography(call.result);
  if (srid != kDefaultSrid && (is_geography || (srid != 0 && srid != kWebMercator))) {
    throw Invalid("{} is not a known SRID", srid)
        .WithHint("a geometry has 0, 3857 or 4326, and a geography has 4326")
        .As("ST_INVALID_SRID_VALUE");
  }
  call.result = SpatialType(is_geography           ? "geography"
                            : srid == kDefaultSrid ? "geometry"
                                                   : fmt::format("geometry(srid:{})", srid));
}

// clang-format off
constexpr auto kSpatialFunctions = std::to_array<Function>({
    Typed<FromBinary>("st_geomfromwkb", "binary -> geometry(srid:0)"),
    Typed<FromBinary>("st_geogfromwkb", "binary -> geography"),
    Typed<Same>("st_asbinary", "any -> binary", {.refine = BindShape}),
    Typed<SridOf>("st_srid", "any -> int", {.refine = BindShape}),
    Typed<Same>("st_setsrid", "any, int -> void", {.refine = BindSrid}),
});
// clang-format on

}  // namespace

std::span<const Function> SpatialFunctions() { return kSpatialFunctions; }

}  // namespace bergy::spark
