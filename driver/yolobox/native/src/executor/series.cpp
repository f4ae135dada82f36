#include "series.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#if defined(__linux__)
#include <pthread.h>
#endif

namespace yolobox::executor {
namespace {

// A count of steps that one thread raises, and another waits for.
class Progress {
 public:
  void advance() { change(1, false); }
  void end() { change(0, true); }

  // False means that the count has ended below `count`.
  bool reaches(size_t count) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return count_ >= count || ended_; });
    return count_ >= count;
  }

 private:
  void change(size_t steps, bool ends) {
    {
      const std::lock_guard lock(mutex_);
      count_ += steps;
      ended_ = ends;
    }
    changed_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  size_t count_ = 0;
  bool ended_ = false;
};

// One thread's work on the steps' buffers.
struct Worker {
  const Target& target;
  const std::vector<Step>& steps;
  const HostSync& host;
  Counts& counts;
  size_t at = 0;  // This is the step that it has worked on last.
  std::exception_ptr error = nullptr;

  void prepare(size_t index) {
    const Step& step = steps[at = index];
    copy(step.fill);
    const Span& source = step.job.source;
    if (source.dirty) sync(target, host, source, 0, source.bytes, true, counts);
  }

  void collect(size_t index) {
    const Step& step = steps[at = index];
    sync(target, host, step.job.target, 0, step.job.target.bytes, false, counts);
    const Trailer trailer = trailer_at(step.job.target, step.job.payload_bytes);
    if (!is_sound(target, trailer)) throw Failure{Failure::kBadTrailer};
    copy(step.empty);
  }

  void copy(const std::function<int64_t()>& work) {
    timed(counts, counts.copy_seconds, [&] { counts.copied_bytes += work(); });
  }

  template <class Work>
  void attempt(const Work& work) {
    try {
      work();
    } catch (...) {
      error = std::current_exception();
    }
  }
};

// A thread that wakes may take the core from its waker, which is about to start the next job.
void never_preempt([[maybe_unused]] std::thread& thread) {
#if defined(__linux__)
  const sched_param none{};
  if (sched_getscheduler(0) == SCHED_OTHER) {
    pthread_setschedparam(thread.native_handle(), SCHED_BATCH, &none);
  }
#endif
}

}  // namespace

void run_series(const Target& target, const std::vector<Step>& steps, const SeriesHost& host,
                size_t& failed, Counts& counts, Interrupt& stop) {
  Counts counts_aside;
  Worker caller{target, steps, host.sync, counts};
  Worker helper{target, steps, host.sync_aside, counts_aside};
  // The caller prepares step 0, which `prepared` does not count.
  Progress begun, prepared, finished;

  std::thread thread([&] {
    begun.reaches(1);
    helper.attempt([&] {
      for (size_t index = 1; index < steps.size(); ++index) {
        helper.prepare(index);
        host.check();
        prepared.advance();
        if (!finished.reaches(index)) return;
        helper.collect(index - 1);
      }
    });
    prepared.end();
  });
  never_preempt(thread);
  begun.advance();

  caller.attempt([&] {
    caller.prepare(0);
    for (size_t index = 0; index < steps.size(); ++index) {
      bool ready;
      timed(counts, counts.copy_seconds, [&] { ready = prepared.reaches(index); });
      if (!ready) return;
      const Job& job = steps[caller.at = index].job;
      timed(counts, counts.fabric_seconds, [&] { exchange(target, job, counts, stop); });
      finished.advance();
    }
  });
  finished.end();
  timed(counts, counts.copy_seconds, [&] { thread.join(); });
  counts.copied_bytes += counts_aside.copied_bytes;
  if (!helper.error && !caller.error) caller.attempt([&] { caller.collect(steps.size() - 1); });

  // The helper's error comes first, since a bad trailer may be why the next job has failed.
  for (const Worker* worker : {&helper, &caller}) {
    failed = worker->at;
    if (worker->error) std::rethrow_exception(worker->error);
  }
}

}  // namespace yolobox::executor
