// Runs jobs through the selection stage alone. tests/benches/select_stage.py has the other end.
//
// A job on standard input is its settings, the class thresholds, a count and that many candidates,
// of which the last is the end marker. The answer is a time, a count and that many candidates.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <vector>

namespace bench {

using Packed = std::array<std::uint32_t, 7>;  // the bits of a candidate_t

struct Job {
  std::array<std::uint32_t, 8> selection;
  std::array<std::uint32_t, 1024> thresholds;
  std::vector<Packed> candidates;
};

// `stage(job, rows)` fills `rows`, and returns how long it took.
template <typename Stage>
int serve(Stage stage) {
  Job job;
  std::uint32_t count = 0;
  while (std::fread(&job.selection, sizeof job.selection, 1, stdin) &&
         std::fread(&job.thresholds, sizeof job.thresholds, 1, stdin) &&
         std::fread(&count, sizeof count, 1, stdin)) {
    job.candidates.resize(count);
    if (std::fread(job.candidates.data(), sizeof(Packed), count, stdin) != count) return 1;
    std::vector<Packed> rows;
    const std::uint32_t time = stage(job, rows), sent = rows.size();
    std::fwrite(&time, sizeof time, 1, stdout);
    std::fwrite(&sent, sizeof sent, 1, stdout);
    std::fwrite(rows.data(), sizeof(Packed), sent, stdout);
  }
  return 0;
}

}  // namespace bench
