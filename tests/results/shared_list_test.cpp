#include "results/shared_list.h"

#include "tests/support/catch.h"

namespace cqa {

TEST_CASE("copies of a shared list have the same items until one is edited") {
  SharedList<int> list;
  CHECK(list.empty());
  list.edit() = {1, 2};
  SharedList<int> copy = list;
  CHECK(&copy.front() == &list.front());
  copy.edit().push_back(3);
  CHECK(list.items() == std::vector{1, 2});
  CHECK(copy.items() == std::vector{1, 2, 3});
}

}  // namespace cqa
