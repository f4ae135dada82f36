// Cuts heads into strips, and shares the strips among threads.
#include <cstring>

#include "jobs.h"
#include "threads.h"

namespace yolobox {
namespace {

// Logits that make a thread worth its start. The sparse decoder reads few of them.
constexpr int64_t kDenseWork = 1 << 19;
constexpr int64_t kSparseWork = 1 << 22;

Index strips_per_plane(const Head& head) { return std::max(Index{1}, head.cells() / kStripCells); }
Index strip_count(const Head& head) { return strips_per_plane(head) * head.anchors * head.images; }
int64_t logit_count(const Head& head) { return int64_t{head.images} * head.image_stride; }

// Strips are numbered in the order of the output.
Strip strip_at(const Input& input, const int32_t* sizes, Index number) {
  const Head& head = input.head;
  const Index parts = strips_per_plane(head), plane = number / parts, part = number % parts;
  const Index begin = part * kStripCells;
  const Index end = part + 1 == parts ? head.cells() : begin + kStripCells;
  return {&head, input.tensor, sizes, plane / head.anchors, plane % head.anchors, begin, end};
}

}  // namespace

void decode(const Kernels& kernels, const Input& input, const int32_t* sizes,
            const DenseResult& result) {
  const Team team(strip_count(input.head), logit_count(input.head), kDenseWork);
  team.share([&](Index, Index begin, Index end) {
    for (Index number = begin; number < end; ++number) {
      kernels.decode(strip_at(input, sizes, number), result);
    }
  });
}

Selection::Selection(const Kernels& kernels, const std::vector<Input>& inputs, const int32_t* sizes,
                     float threshold) {
  int64_t first_row = 0;
  for (const Input& input : inputs) {
    const Team team(strip_count(input.head), logit_count(input.head), kSparseWork);
    const Index first_run = runs_.size();
    runs_.resize(first_run + team.runs());
    team.share([&](Index run, Index begin, Index end) {
      std::vector<Candidate> found;
      found.reserve(256);
      for (Index number = begin; number < end; ++number) {
        kernels.select(strip_at(input, sizes, number), threshold, first_row, found);
      }
      runs_[first_run + run] = std::move(found);
    });
    first_row += input.head.boxes();
  }
}

Index Selection::count() const {
  Index total = 0;
  for (const auto& run : runs_) total += run.size();
  return total;
}

void Selection::write(Columns columns) const {
  Index index = 0;
  for (const auto& run : runs_) {
    for (const Candidate& candidate : run) {
      columns.image[index] = candidate.image;
      columns.row[index] = candidate.row;
      columns.class_id[index] = candidate.class_id;
      columns.score[index] = candidate.score;
      std::memcpy(columns.box + index * kBoxFields, candidate.box, sizeof candidate.box);
      ++index;
    }
  }
}

}  // namespace yolobox
