#pragma once

#include "cfg/data_flow.h"
#include "cfg/loop_body.h"
#include "disasm/fingerprint.h"

namespace cqa {

/// The same for copies of a loop, wherever they lie, whatever they call and wherever their exits lead.
struct BodyFingerprint {
  /// Covers the instructions, the distances between the blocks, the paths, the addresses of data and the
  /// nested writes.
  Fingerprint own;
  Fingerprint with_prologue;
};

BodyFingerprint fingerprint_of(const LoopBody& body);
Fingerprint fingerprint_of(const DataFlow& flow);

}  // namespace cqa
