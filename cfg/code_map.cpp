#include "cfg/code_map.h"

#include <tbb/parallel_invoke.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "cfg/plt.h"

namespace cqa {
namespace {

/// Of the aliases at `address`, the first that says most about the code there.
const Symbol* code_symbol_at(const ElfFile& file, Address address) {
  const auto merit = [](const Symbol& symbol) {
    return std::pair(symbol.kind == SymbolKind::function,
                     symbol.size > 0 || parent_of_cold_part(symbol.name).empty());
  };
  const Symbol* best = nullptr;
  for (const Symbol& symbol : symbols_from(file, address)) {
    if (symbol.address != address) break;
    if (symbol.kind != SymbolKind::data && (best == nullptr || merit(symbol) > merit(*best))) best = &symbol;
  }
  return best;
}

/// What symbols and unwind tables say of one address.
struct Declaration {
  std::uint64_t symbol_size = 0;
  std::uint64_t unwind_size = 0;
  bool is_typed = false;
  bool starts_inside_frame = false;
};

RegionKind kind_of(const Declaration& declaration, std::string_view symbol, bool is_nested) {
  if (!parent_of_cold_part(symbol).empty()) return RegionKind::cold_part;
  if (symbol.empty()) return declaration.starts_inside_frame ? RegionKind::cold_part : RegionKind::unnamed;
  const bool is_function = declaration.is_typed || declaration.unwind_size > 0;
  return is_function && !is_nested ? RegionKind::function : RegionKind::label;
}

std::vector<AddressRange> data_among_code(const ElfFile& file) {
  std::vector<AddressRange> ranges(file.data_in_code().begin(), file.data_in_code().end());
  for (const Symbol& symbol : file.symbols()) {
    const Section* section = symbol.kind == SymbolKind::data ? file.section_at(symbol.address) : nullptr;
    if (section == nullptr || !section->is_code) continue;
    const std::uint64_t size = std::clamp<std::uint64_t>(symbol.size, 1, section->range.end - symbol.address);
    ranges.push_back({symbol.address, symbol.address + size});
  }
  std::ranges::sort(ranges);
  std::vector<AddressRange> merged;
  for (const AddressRange& range : ranges) {
    if (!merged.empty() && range.begin <= merged.back().end)
      merged.back().end = std::max(merged.back().end, range.end);
    else
      merged.push_back(range);
  }
  return merged;
}

}  // namespace

std::span<const Symbol> symbols_from(const ElfFile& file, Address address) {
  const std::span<const Symbol> symbols = file.symbols();
  return {std::ranges::lower_bound(symbols, address, {}, &Symbol::address), symbols.end()};
}

std::string_view parent_of_cold_part(std::string_view symbol) {
  constexpr std::string_view suffix = ".cold";
  const std::size_t at = symbol.rfind(suffix);
  if (at == std::string_view::npos) return {};
  const bool ends_name =
      symbol.find_first_not_of(".0123456789", at + suffix.size()) == std::string_view::npos;
  return ends_name ? symbol.substr(0, at) : std::string_view{};
}

CodeMap::CodeMap(const ElfFile& file, Decoder& decoder) : file_(file) {
  std::vector<PltStub> stubs;
  tbb::parallel_invoke([&] { unwind_ranges_ = read_unwind_ranges(file); },
                       [&] { data_ = data_among_code(file); });
  tbb::parallel_invoke([&] { add_declared_regions(); }, [&] { stubs = find_plt_stubs(file, decoder); });
  for (const PltStub& stub : stubs)
    if (is_code(stub.range.begin))
      insert({.range = stub.range, .kind = RegionKind::plt_stub, .symbol = stub.symbol});
  add_startup_functions();
}

void CodeMap::add_declared_regions() {
  std::map<Address, Declaration> declarations;
  const auto may_start_function = [&](Address address) {
    return is_code(address) && !is_plt(*file_.section_at(address));
  };
  for (const Symbol& symbol : file_.symbols()) {
    const bool is_typed = symbol.kind == SymbolKind::function;
    const bool is_global_label =
        symbol.kind == SymbolKind::untyped && !symbol.is_local && next_data(symbol.address) != symbol.address;
    if (!(is_typed || is_global_label) || !may_start_function(symbol.address)) continue;
    Declaration& declaration = declarations.try_emplace(declarations.end(), symbol.address)->second;
    declaration.symbol_size = std::max(declaration.symbol_size, symbol.size);
    declaration.is_typed |= is_typed;
  }
  for (const UnwindRange& unwind : unwind_ranges_) {
    if (unwind.range.begin >= unwind.range.end || !may_start_function(unwind.range.begin)) continue;
    Declaration& declaration = declarations[unwind.range.begin];
    declaration.unwind_size = unwind.range.size();
    declaration.starts_inside_frame = unwind.starts_inside_frame;
  }

  Address symbol_end = 0;    // How far the sized symbols so far reach.
  Address declared_end = 0;  // The same with unwind ranges.
  for (const auto& [address, declaration] : declarations) {
    const bool is_nested = address < symbol_end;
    const bool is_inner_label =
        address < declared_end && declaration.symbol_size + declaration.unwind_size == 0;
    if (!declaration.is_typed && (is_nested || is_inner_label)) continue;
    const std::uint64_t room = file_.bytes_at(address).size();
    symbol_end = std::max(symbol_end, address + std::min(declaration.symbol_size, room));
    declared_end = std::max({declared_end, symbol_end, address + std::min(declaration.unwind_size, room)});
    const bool open_ended = declared_end <= address;
    const Symbol* symbol = code_symbol_at(file_, address);
    const std::string_view name = symbol != nullptr ? symbol->name : std::string_view{};
    insert({.range = {address, open_ended ? address + room : std::min(declared_end, address + room)},
            .kind = kind_of(declaration, name, is_nested),
            .open_ended = open_ended,
            .symbol = name});
  }
}

void CodeMap::add_startup_functions() {
  const auto add = [&](std::optional<Address> address) {
    if (!address || !is_code(*address)) return;
    const CodeRegion* region = region_at(*address);
    if (region == nullptr || (region->open_ended && region->range.begin != *address))
      add_region(*address, RegionKind::function);
    else if (region->range.begin == *address)
      confirm_function(*address);
  };
  add(file_.entry_point());
  for (const Section& section : file_.sections()) {
    const bool starts_with_code =
        section.name == ".init" || section.name == ".fini" ||
        (file_.kind() == ElfKind::object && next_data(section.range.begin) != section.range.begin);
    if (starts_with_code && region_at(section.range.begin) == nullptr) add(section.range.begin);
    if (section.name == ".init_array" || section.name == ".fini_array" || section.name == ".preinit_array")
      for (std::size_t offset = 0; offset < section.bytes.size(); offset += sizeof(Address))
        add(file_.pointer_at(section.range.begin + offset));
  }
}

/// Cuts it off at the next region, and the one before it at its start.
void CodeMap::insert(CodeRegion region) {
  const Address start = region.range.begin;
  region.owner = start;
  const auto next = regions_.upper_bound(start);
  if (next != regions_.end()) region.range.end = std::min(region.range.end, next->first);
  if (next != regions_.begin()) {
    AddressRange& previous = std::prev(next)->second.range;
    previous.end = std::min(previous.end, start);
  }
  regions_.insert_or_assign(next, start, std::move(region));
}

void CodeMap::add_region(Address address, RegionKind kind) {
  const Symbol* symbol = code_symbol_at(file_, address);
  insert({.range = {address, address + file_.bytes_at(address).size()},
          .kind = kind,
          .open_ended = true,
          .symbol = symbol != nullptr ? symbol->name : std::string_view{}});
}

void CodeMap::confirm_function(Address entry) {
  CodeRegion& region = regions_.at(entry);
  if (region.owner == entry && region.kind != RegionKind::plt_stub) region.kind = RegionKind::function;
}

void CodeMap::join(Address entry, Address part) {
  CodeRegion& function = regions_.at(entry);
  CodeRegion& joined = regions_.at(part);
  std::vector<Address> parts = std::exchange(joined.cold_parts, {});
  if (joined.kind == RegionKind::label && function.range.end == part) {
    function.range.end = joined.range.end;
    function.open_ended = joined.open_ended;
    regions_.erase(part);
  } else {
    parts.push_back(part);
  }
  for (const Address address : parts) {
    regions_.at(address).owner = entry;
    function.cold_parts.push_back(address);
  }
}

const CodeRegion* CodeMap::region_at(Address address) const {
  const auto next = regions_.upper_bound(address);
  if (next == regions_.begin()) return nullptr;
  const CodeRegion& region = std::prev(next)->second;
  return region.range.contains(address) ? &region : nullptr;
}

bool CodeMap::is_code(Address address) const {
  const Section* section = file_.section_at(address);
  return section != nullptr && section->is_code && !file_.bytes_at(address).empty();
}

Address CodeMap::next_data(Address address) const {
  const auto data = std::ranges::upper_bound(data_, address, {}, &AddressRange::end);
  return data == data_.end() ? std::numeric_limits<Address>::max() : std::max(address, data->begin);
}

std::vector<CallSite> CodeMap::call_sites_in(AddressRange range) const {
  auto unwind = std::ranges::upper_bound(unwind_ranges_, range.begin, {},
                                         [](const UnwindRange& candidate) { return candidate.range.begin; });
  if (unwind != unwind_ranges_.begin() && std::prev(unwind)->range.contains(range.begin)) --unwind;
  std::vector<CallSite> sites;
  for (; unwind != unwind_ranges_.end() && unwind->range.begin < range.end; ++unwind) {
    if (!unwind->exception_table) continue;
    for (const CallSite& site : read_call_sites(file_, *unwind))
      if (range.contains(site.calls.begin)) sites.push_back(site);
  }
  return sites;
}

Address CodeMap::callee_behind(Address slot) const {
  // Any other pointer may be a variable.
  if (!file_.import_at(slot)) return slot;
  const auto region = regions_.find(file_.pointer_at(slot).value_or(slot));
  return region != regions_.end() && region->second.kind == RegionKind::function ? region->first : slot;
}

}  // namespace cqa
