#pragma once

#include <memory>
#include <vector>

namespace cqa {

/// A vector whose copies share their items until one of them is edited.
template <typename Item>
class SharedList {
 public:
  const std::vector<Item>& items() const { return items_ ? *items_ : none; }
  std::size_t size() const { return items().size(); }
  bool empty() const { return items().empty(); }
  auto begin() const { return items().begin(); }
  auto end() const { return items().end(); }
  const Item& front() const { return items().front(); }
  const Item& operator[](std::size_t index) const { return items()[index]; }

  /// Valid until the list is copied.
  std::vector<Item>& edit() {
    if (items_.use_count() != 1) items_ = std::make_shared<std::vector<Item>>(items());
    return *items_;
  }

 private:
  static inline const std::vector<Item> none;
  std::shared_ptr<std::vector<Item>> items_;
};

}  // namespace cqa
