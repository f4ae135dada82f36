// Replaces AMD's hls_stream.h, whose streams are unbounded, so that a deadlock never shows.
// Here each stage is a user-space thread, and each FIFO has its declared depth. The threads take
// turns in a seeded random order, so a run repeats exactly and a deadlock is seen at once.
#pragma once

#include <ucontext.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <functional>
#include <memory>
#include <random>
#include <vector>

#define YB_FIFO(type, name, items) hls::stream<type> name(#name, items)
#define YB_STAGE(function, ...) bench::Stage function##_stage([&] { function(__VA_ARGS__); })

namespace bench {

class Turns {
 public:
  struct Waiter {
    const char *name, *wish;
    std::function<bool()> can_go;
    ucontext_t context;
  };

  // Lets others run until `can_go` holds.
  void wait(const char* name, const char* wish, std::function<bool()> can_go) {
    Waiter waiter{name, wish, std::move(can_go), {}};
    enlist(waiter);
    Waiter& chosen = next();
    if (&chosen != &waiter) swapcontext(&waiter.context, &chosen.context);
  }

  void enlist(Waiter& waiter) { waiters_.push_back(&waiter); }

  // Returns the waiter whose turn it is, which then waits no more.
  Waiter& next() {
    const std::size_t count = waiters_.size(), start = random_();
    for (std::size_t i = 0; i < count; i++) {
      const auto found = waiters_.begin() + (start + i) % count;
      Waiter& chosen = **found;
      if (!chosen.can_go()) continue;
      waiters_.erase(found);
      return chosen;
    }
    std::fprintf(stderr, "deadlock:\n");
    for (const Waiter* stuck : waiters_)
      std::fprintf(stderr, "  %s %s\n", stuck->name, stuck->wish);
    std::_Exit(1);
  }

 private:
  std::vector<Waiter*> waiters_;
  std::minstd_rand random_;
};

inline Turns turns;

// Runs a stage until the end of the dataflow region's scope.
class Stage {
 public:
  explicit Stage(std::function<void()> body) : body_(std::move(body)) {
    getcontext(&start_.context);
    start_.context.uc_stack.ss_sp = stack_.get();
    start_.context.uc_stack.ss_size = STACK_BYTES;
    // glibc passes arguments whole, so a pointer may be one.
    makecontext(&start_.context, reinterpret_cast<void (*)()>(run), 1, this);
    turns.enlist(start_);
  }

  ~Stage() {
    turns.wait("a stage", "has not ended", [this] { return ended_; });
  }

 private:
  static constexpr std::size_t STACK_BYTES = 8 << 20;

  static void run(Stage* stage) {
    stage->body_();
    stage->ended_ = true;
    setcontext(&turns.next().context);
  }

  std::function<void()> body_;
  std::unique_ptr<char[]> stack_{new char[STACK_BYTES]};
  Turns::Waiter start_{"a stage", "has not started", [] { return true; }, {}};
  bool ended_ = false;
};

}  // namespace bench

namespace hls {

template <typename Item>
class stream {
 public:
  explicit stream(const char* name, std::size_t depth = SIZE_MAX) : name_(name), depth_(depth) {}

  ~stream() {
    if (items_.empty()) return;
    std::fprintf(stderr, "%s has leftover data\n", name_);
    std::_Exit(1);
  }

  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size(); }

  void write(const Item& item) {
    if (size() >= depth_) bench::turns.wait(name_, "is full", [this] { return size() < depth_; });
    items_.push_back(item);
  }

  Item read() {
    if (empty()) bench::turns.wait(name_, "is read while empty", [this] { return !empty(); });
    const Item item = items_.front();
    items_.pop_front();
    return item;
  }

 private:
  const char* name_;
  std::size_t depth_;
  std::deque<Item> items_;
};

}  // namespace hls
