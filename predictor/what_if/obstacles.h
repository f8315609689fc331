// What rules vectors out, whatever their width.
#pragma once

#include "predictor/what_if/basis.h"
#include "results/what_if.h"

namespace cqa::rewriting {

/// Without cycles; its obstacle is `none` if there is none.
WhatIf find_vector_obstacle(const WhatIfBasis& basis);
/// The same for running all paths at once.
WhatIf find_select_obstacle(const WhatIfBasis& basis);

/// Whether each iteration takes the same path, so that a compiler would make a loop for each.
bool has_invariant_tests(const WhatIfBasis& basis);

}  // namespace cqa::rewriting
