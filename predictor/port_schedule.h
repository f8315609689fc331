// The schedulers and ports of a simulated core.
//
// Uops are booked in program order, each into the first cycle from which its inputs are ready and its port is
// still free. That is what a scheduler that picks the oldest ready uop does, but needs no cycle-by-cycle
// search. And since the older uops' issue cycles are known, so is how full the schedulers are when a uop
// arrives.
//
// No code of cqa runs more often, so all of it is here, to be inlined into the simulation.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include "uarch-models/core_model.h"

namespace cqa {

using Cycle = int;

/// Entries that are taken and given back in the same order, such as those of the reorder buffer.
class InOrderQueue {
 public:
  explicit InOrderQueue(unsigned entries) : released_(entries) {}
  InOrderQueue(const InOrderQueue&) = delete;
  InOrderQueue& operator=(const InOrderQueue&) = delete;

  /// When the next entry can be taken.
  Cycle available() const { return *next_; }
  void take(Cycle released) {
    *next_ = released;
    if (++next_ == released_.end()) next_ = released_.begin();
  }

 private:
  std::vector<Cycle> released_;
  std::vector<Cycle>::iterator next_ = released_.begin();
};

inline unsigned first_port(PortMask ports) {
  return static_cast<unsigned>(std::countr_zero(ports));
}

/// Which port is taken in which cycle.
class PortCalendar {
 public:
  explicit PortCalendar(std::size_t port_count) : port_count_(port_count) { extend(first_length); }

  Cycle length() const { return static_cast<Cycle>(length_); }
  /// `cycle` must be below length().
  PortMask taken_in(Cycle cycle) const { return by_cycle_[cycle]; }

  /// The first cycle from `ready` on in which one of `ports` is free. It is below length().
  Cycle first_free(PortMask ports, Cycle ready) {
    const auto cycle = static_cast<std::size_t>(ready);
    if (cycle >= length_) extend(cycle);
    if ((ports & ~by_cycle_[cycle]) != 0) return ready;
    std::uint64_t taken = (std::uint64_t{1} << (cycle % page_cycles)) - 1;
    for (std::size_t start = cycle - (cycle % page_cycles);; start += page_cycles, taken = 0) {
      if (start >= length_) extend(start);
      const std::uint64_t* page = &by_port_[start / page_cycles * port_count_];
      std::uint64_t all_taken = page[first_port(ports)];
      for (PortMask rest = ports & (ports - 1); rest != 0; rest &= rest - 1)
        all_taken &= page[first_port(rest)];
      taken |= all_taken;
      if (~taken != 0) return static_cast<Cycle>(start) + std::countr_one(taken);
    }
  }

  void take(unsigned port, Cycle when) {
    const auto cycle = static_cast<std::size_t>(when);
    by_cycle_[cycle] |= PortMask{1} << port;
    by_port_[(cycle / page_cycles * port_count_) + port] |= std::uint64_t{1} << (cycle % page_cycles);
  }

 private:
  static constexpr std::size_t page_cycles = 64;
  static constexpr std::size_t first_length = 255;

  [[gnu::noinline]] void extend(std::size_t cycle) {
    length_ = 2 * std::bit_ceil(cycle + 1);
    by_cycle_.resize(length_);
    by_port_.resize(length_ / page_cycles * port_count_);
  }

  std::size_t port_count_;
  std::size_t length_ = 0;
  std::vector<PortMask> by_cycle_;
  /// The same with a bit for each cycle, to get past a backlog at once: by page, then by port.
  std::vector<std::uint64_t> by_port_;
};

class PortSchedule {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the same loop must give the same figure
  explicit PortSchedule(const CoreModel& core)
      : calendar_(core.ports.size()),
        overflow_(std::max(1U, core.window.overflow_queue.entries)),
        overflow_width_(core.window.overflow_width),
        bound_early_(core.window.bound_early),
        bound_in_turn_(core.window.bound_in_turn),
        stray_below_(
            static_cast<std::uint64_t>(std::ceil(std::min(core.window.stray_choices, 2.0) * Chance::max()))) {
    for (unsigned port = 0; port < core.ports.size(); ++port) ports_[port].last_chosen = port;
    PortMask scheduled = 0;
    unsigned* room = room_.data();
    for (const Scheduler& scheduler : core.window.schedulers) {
      for (PortMask rest = scheduler.ports; rest != 0; rest &= rest - 1) {
        ports_[first_port(rest)].room = room;
        ports_[first_port(rest)].of_scheduler = scheduler.ports;
      }
      *room++ = scheduler.entries;
      scheduled |= scheduler.ports;
    }
    behind_overflow_.ports = scheduled & core.window.overflow_queue.ports;
    direct_.ports = scheduled & ~behind_overflow_.ports;
  }

  /// Books one cycle on one of `ports`, no earlier than `ready`, and returns it. `renamed` is when the uop is
  /// renamed; it is put off if the uop finds no room.
  Cycle issue(PortMask ports, Cycle ready, Cycle& renamed) {
    if ((ports & behind_overflow_.ports) != 0) {
      renamed = std::max(renamed, overflow_.available());
      return issue_from(behind_overflow_, enter_behind_overflow(ports & behind_overflow_.ports, renamed),
                        ready);
    }
    if ((ports & direct_.ports) != 0)
      return issue_from(direct_, enter_directly(ports & direct_.ports, renamed), ready);
    const Cycle cycle = calendar_.first_free(ports, ready);
    take(first_port(ports & ~calendar_.taken_in(cycle)), cycle);
    return cycle;
  }

  /// Makes vector work wait for `cycle`: in the overflow queue if there is one, else by putting off
  /// `renamed`.
  void hold_vector_work(Cycle cycle, Cycle& renamed) {
    if (behind_overflow_.ports == 0) {
      renamed = std::max(renamed, cycle);
    } else {
      advance(behind_overflow_, cycle);
    }
  }
  /// When the latest uop left the overflow queue.
  Cycle overflow_exit() const { return behind_overflow_.now; }

  /// How many cycles have been booked on the port.
  unsigned bookings(unsigned port) const { return ports_[port].bookings; }

 private:
  // Pipeline depths and counter precision are not published. These fit chains of dependent operations timed
  // on Zen 3.
  static constexpr Cycle entry_to_issue = 2;
  static constexpr Cycle issue_to_free_entry = 2;
  static constexpr unsigned noticeable_imbalance = 4;
  static constexpr unsigned backlog = 10;

  /// With a modulus of 2^32, which needs no division.
  using Chance = std::linear_congruential_engine<std::uint32_t, 1664525, 1013904223, 0>;

  /// Schedulers that take in uops in program order, and so share a clock.
  struct Intake {
    PortMask ports = 0;
    PortMask full = 0;  ///< The ports whose scheduler has no room at `now`.
    Cycle now = 0;
    unsigned taken_now = 0;
  };

  struct PortState {
    unsigned* room = nullptr;   ///< In its scheduler.
    PortMask of_scheduler = 0;  ///< All ports of that.
    /// The number of the choice times `max_ports`, plus the port, so that the least names its port.
    std::uint64_t last_chosen = 0;
    unsigned waiting = 0;
    unsigned bookings = 0;
  };

  // std::has_single_bit() calls a library function unless the build may assume `popcnt`.
  static bool is_one_port(PortMask ports) { return (ports & (ports - 1)) == 0; }

  void advance(Intake& intake, Cycle to) {
    if (to <= intake.now) return;
    const Cycle end = std::min(to - issue_to_free_entry, calendar_.length());
    PortMask full = intake.full;
    for (Cycle issued = std::max(0, intake.now - issue_to_free_entry); issued < end; ++issued) {
      for (PortMask rest = calendar_.taken_in(issued) & intake.ports; rest != 0; rest &= rest - 1) {
        PortState& port = ports_[first_port(rest)];
        --port.waiting;
        ++*port.room;
        full &= ~port.of_scheduler;
      }
    }
    intake = {intake.ports, full, to, 0};
  }

  PortMask choose(unsigned port) {
    ports_[port].last_chosen = (++choices_ * max_ports) + port;
    awaiting_turn_ &= ~(PortMask{1} << port);
    return PortMask{1} << port;
  }

  /// Each cycle's uops are dealt out in the same order, from the last port down.
  std::uint64_t seniority(unsigned port) const {
    return ((awaiting_turn_ >> port) & 1U) != 0 ? ((max_ports - port) * max_ports) + port
                                                : ports_[port].last_chosen;
  }

  PortMask least_recently_chosen(PortMask ports) {
    if ((ports & ~bound_in_turn_) == 0 && (ports & awaiting_turn_) != 0)
      return choose(max_ports - 1 - std::countl_zero(ports & awaiting_turn_));
    std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
    for (; ports != 0; ports &= ports - 1) least = std::min(least, seniority(first_port(ports)));
    return choose(least % max_ports);
  }

  /// Among equals, the least recently chosen.
  PortMask least_loaded(PortMask ports) {
    if (is_one_port(ports)) return ports;
    constexpr unsigned seniority_bits = 40;
    const bool has_turns = (ports & awaiting_turn_) != 0;
    std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
    for (; ports != 0; ports &= ports - 1) {
      const PortState& port = ports_[first_port(ports)];
      const std::uint64_t load = port.waiting / noticeable_imbalance;
      least = std::min(
          least, (load << seniority_bits) | (has_turns ? seniority(first_port(ports)) : port.last_chosen));
    }
    return choose(least % max_ports);
  }

  /// Hardware that ties many uops to ports in one cycle sees its queues some cycles late. Once there is a
  /// backlog, a share of its choices are therefore no better than chance. Returns `ports`, or the one that
  /// chance picks.
  PortMask maybe_stray(PortMask ports) {
    if (is_one_port(ports) || (ports & (bound_early_ | bound_in_turn_)) == 0 || chance_() >= stray_below_)
      return ports;
    unsigned longest = 0;
    unsigned count = 0;
    for (PortMask rest = ports; rest != 0; rest &= rest - 1, ++count)
      longest = std::max(longest, ports_[first_port(rest)].waiting);
    if (longest < backlog) return ports;
    for (auto skipped = static_cast<std::uint32_t>(chance_() >> 16U) % count; skipped > 0; --skipped)
      ports &= ports - 1;
    return PortMask{1} << first_port(ports);
  }

  /// Waits for room in a scheduler, and returns the ports that the uop may still take.
  PortMask enter(Intake& intake, PortMask ports, bool must_wait) {
    ports = maybe_stray(ports);
    if ((ports & bound_in_turn_) != 0) ports = least_recently_chosen(ports);
    for (; must_wait || (ports & ~intake.full) == 0; must_wait = false) advance(intake, intake.now + 1);
    ++intake.taken_now;
    ports &= ~intake.full;
    return (ports & bound_early_) != 0 ? least_loaded(ports) : ports;
  }

  PortMask enter_directly(PortMask ports, Cycle& renamed) {
    advance(direct_, renamed);
    if (direct_.taken_now == 0) awaiting_turn_ = bound_in_turn_;
    ports = enter(direct_, ports, false);
    renamed = direct_.now;
    return ports;
  }

  PortMask enter_behind_overflow(PortMask ports, Cycle renamed) {
    advance(behind_overflow_, renamed);
    ports = enter(behind_overflow_, ports, behind_overflow_.taken_now == overflow_width_);
    overflow_.take(behind_overflow_.now);
    return ports;
  }

  Cycle issue_from(Intake& intake, PortMask ports, Cycle ready) {
    const Cycle cycle = calendar_.first_free(ports, std::max(ready, intake.now + entry_to_issue));
    const unsigned chosen = first_port(least_loaded(ports & ~calendar_.taken_in(cycle)));
    take(chosen, cycle);
    PortState& port = ports_[chosen];
    ++port.waiting;
    intake.full |= --*port.room == 0 ? port.of_scheduler : 0;
    return cycle;
  }

  void take(unsigned port, Cycle cycle) {
    calendar_.take(port, cycle);
    ++ports_[port].bookings;
  }

  PortCalendar calendar_;
  Intake direct_;
  Intake behind_overflow_;
  InOrderQueue overflow_;
  unsigned overflow_width_;
  PortMask bound_early_;
  PortMask bound_in_turn_;
  PortMask awaiting_turn_ = 0;  ///< Those bound in turn that have not been chosen in this cycle.
  std::uint64_t stray_below_;
  std::uint64_t choices_ = max_ports;
  Chance chance_;
  std::array<PortState, max_ports> ports_;
  std::array<unsigned, max_ports> room_{};  ///< By scheduler. No two share a port, so they are no more.
};

}  // namespace cqa
