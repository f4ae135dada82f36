// Runs jobs back to back, while a second thread copies their inputs and results. fpga/dense.py has
// the reference, which takes the same steps on one thread.
#pragma once

#include "executor.h"

namespace yolobox::executor {

// A job, with the copy that fills its source and the one that empties its target. Each copy gives
// the bytes that it has moved. A job shares no buffer with the next one.
struct Step {
  Job job;
  std::function<int64_t()> fill, empty;
};

// What a series asks of its caller. Each of these may throw.
struct SeriesHost {
  HostSync sync, sync_aside;    // The second thread calls `sync_aside`.
  std::function<void()> check;  // The second thread calls this before it hands a job over.
};

// After a failure, `failed` is the number of the step that it belongs to.
void run_series(const Target&, const std::vector<Step>&, const SeriesHost&, size_t& failed, Counts&,
                Interrupt&);

}  // namespace yolobox::executor
