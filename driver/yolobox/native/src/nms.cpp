// The order of NMS: which candidates meet, which are cut by a top-k, and how the rows come out.
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "jobs.h"
#include "threads.h"

namespace yolobox {
namespace {

using Entry = Suppression::Entry;

constexpr int64_t kCandidatesPerThread = 1 << 13;

constexpr auto by_score = [](const Entry& a, const Entry& b) {
  if (a.score != b.score) return a.score > b.score;
  return a.class_id != b.class_id ? a.class_id < b.class_id : a.row < b.row;
};

constexpr auto by_class = [](const Entry& a, const Entry& b) {
  return a.class_id != b.class_id ? a.class_id < b.class_id : by_score(a, b);
};

// Moves the best `limit` entries to the front, in no order, and returns their number.
Index keep_best(Entry* entries, Index count, Index limit) {
  if (limit < 0 || count <= limit) return count;
  std::nth_element(entries, entries + limit, entries + count, by_score);
  return limit;
}

Index class_count(const Columns& candidates, Index images) {
  Index classes = 0;
  for (Index index = 0; index < candidates.count; ++index) {
    const Index image = candidates.image[index], class_id = candidates.class_id[index];
    if (image < 0 || image >= images || class_id < 0) {
      throw std::invalid_argument("a candidate's image or class is out of range");
    }
    classes = std::max(classes, class_id + 1);
  }
  return classes;
}

// A counting sort into one bucket for each image and class. Returns where each bucket starts.
std::vector<Index> fill_buckets(std::vector<Entry>& entries, const Columns& candidates,
                                Index images, Index classes, const NmsSettings& settings) {
  const auto each_passing = [&](const auto& visit) {
    for (Index index = 0; index < candidates.count; ++index) {
      const Index class_id = candidates.class_id[index];
      if (candidates.score[index] > settings.score_threshold &&
          class_id != settings.background_label) {
        visit(index, candidates.image[index] * classes + class_id);
      }
    }
  };
  std::vector<Index> starts(images * classes + 1);
  each_passing([&](Index, Index bucket) { ++starts[bucket]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  entries.resize(starts.back());
  each_passing([&](Index index, Index bucket) {
    entries[--starts[bucket]] = {candidates.score[index], candidates.class_id[index],
                                 candidates.row[index], index};
  });
  return starts;
}

// NMS on one bucket. The survivors move to its front, and their number is returned.
Index suppress_class(const Kernels& kernels, Entry* entries, Index count, const float* boxes,
                     const NmsSettings& settings, std::vector<float>& scratch) {
  count = keep_best(entries, count, settings.nms_top_k);
  std::sort(entries, entries + count, by_score);

  const Index pitch = count + kMaxLanes;
  if (Index(scratch.size()) < 7 * pitch) scratch.resize(7 * pitch);
  const auto array = [&](int number) { return scratch.data() + number * pitch; };
  const RankedBoxes ranked{count, array(0), array(1), array(2), array(3), array(4), array(5)};
  float* factors = array(6);
  for (Index rank = 0; rank < count; ++rank) {
    const float* box = boxes + entries[rank].source * kBoxFields;
#pragma GCC unroll 4
    for (int corner = 0; corner < kBoxFields; ++corner) array(corner)[rank] = box[corner];
  }
  (settings.matrix ? kernels.decay : kernels.greedy)(ranked, settings, factors);

  Index kept = 0;
  for (Index rank = 0; rank < count; ++rank) {
    const float score = entries[rank].score * factors[rank];
    if (settings.matrix ? score > settings.post_threshold : factors[rank] != 0) {
      entries[kept] = entries[rank];
      entries[kept++].score = score;
    }
  }
  return kept;
}

// Cuts the survivors of one image, which come by class, to keep_top_k and puts them in order.
Index rank_image(Entry* entries, Index count, const NmsSettings& settings) {
  const Index kept = keep_best(entries, count, settings.keep_top_k);
  if (settings.matrix) {
    std::sort(entries, entries + kept, by_score);
  } else if (kept < count) {
    std::sort(entries, entries + kept, by_class);
  }
  return kept;
}

}  // namespace

Suppression::Suppression(const Kernels& kernels, const Columns& candidates, Index images,
                         const NmsSettings& settings)
    : candidates_(candidates), images_(images) {
  const Index classes = class_count(candidates, images), buckets = images * classes;
  const std::vector<Index> starts = fill_buckets(entries_, candidates, images, classes, settings);
  Entry* const entries = entries_.data();

  std::vector<Index> survivors(buckets);
  Team(buckets, count(), kCandidatesPerThread).share([&](Index, Index begin, Index end) {
    std::vector<float> scratch;
    for (Index bucket = begin; bucket < end; ++bucket) {
      if (const Index size = starts[bucket + 1] - starts[bucket]) {
        survivors[bucket] = suppress_class(kernels, entries + starts[bucket], size, candidates.box,
                                           settings, scratch);
      }
    }
  });

  Index done = 0;
  for (Index image = 0; image < images; ++image) {
    Index end = done;
    for (Index bucket = image * classes; bucket < (image + 1) * classes; ++bucket) {
      for (Index rank = 0; rank < survivors[bucket]; ++rank) {
        entries[end++] = entries[starts[bucket] + rank];
      }
    }
    done += rank_image(entries + done, end - done, settings);
  }
  entries_.resize(done);
}

void Suppression::write(float* out, int32_t* counts, int64_t* rows) const {
  std::fill_n(counts, images_, 0);
  for (const Entry& entry : entries_) {
    *out++ = entry.class_id;
    *out++ = entry.score;
    std::memcpy(out, candidates_.box + entry.source * kBoxFields, kBoxFields * sizeof(float));
    out += kBoxFields;
    ++counts[candidates_.image[entry.source]];
    *rows++ = entry.row;
  }
}

}  // namespace yolobox
