#include "disasm/fingerprint.h"

#include <llvm/Support/xxhash.h>

namespace cqa {

void Fingerprinter::grow(std::size_t count) {
  bytes_.resize((2 * used_) + count);
}

Fingerprint Fingerprinter::hash(const void* data, std::size_t size) {
  const llvm::XXH128_hash_t both = llvm::xxh3_128bits({static_cast<const std::uint8_t*>(data), size});
  return {both.low64, both.high64};
}

}  // namespace cqa
