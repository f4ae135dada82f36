#include "nms.h"

#include "ranking.h"
#include "threads.h"

namespace yolobox {
namespace {

constexpr int64_t kCandidatesPerThread = 1 << 13;
constexpr Index kCandidatesPerCheck = 256;

// A negative top-k is no limit.
Index limit_of(double top_k) { return top_k < 0 || top_k > INT32_MAX ? INT32_MAX : Index(top_k); }

Index class_count(const std::vector<Entry>& entries) {
  int32_t last = 0;
  for (const Entry& entry : entries) last = std::max(last, entry.class_id);
  return Index{last} + 1;
}

Candidate candidate_of(const Entry& entry, Boxes& boxes, int32_t image) {
  Candidate made{entry.row, image, entry.class_id, entry.score, {}};
  boxes.get(entry, made.box);
  return made;
}

// What greedy NMS knows of one class.
struct Rivals {
  int32_t seen, kept, newest_block;
  float threshold;
};

// Lowers the scores of one class, whose entries come best first.
void decay_class(const Kernels& kernels, const NmsSettings& settings, Entry* entries, Index count,
                 const Candidate* candidates, std::vector<float>& scratch, Interrupt& interrupt) {
  const Index pitch = count + kMaxLanes;
  if (Index(scratch.size()) < 7 * pitch) scratch.resize(7 * pitch);
  const auto array = [&](int number) { return scratch.data() + number * pitch; };
  const RankedBoxes ranked{count, array(0), array(1), array(2), array(3), array(4), array(5)};
  float* factors = array(6);
  for (Index rank = 0; rank < count; ++rank) {
    const float* box = candidates[entries[rank].source].box;
#pragma GCC unroll 4
    for (int corner = 0; corner < kBoxFields; ++corner) array(corner)[rank] = box[corner];
  }
  kernels.decay(ranked, settings, factors, interrupt);
  for (Index rank = 0; rank < count; ++rank) entries[rank].score *= factors[rank];
}

}  // namespace

Nms::Nms(const Kernels& kernels, const Settings& spec)
    : kernels_(&kernels),
      nms_top_k_(limit_of(spec.number("nms_top_k"))),
      keep_top_k_(limit_of(spec.number("keep_top_k"))) {
  const std::string& kind = spec.text("nms");
  kind_ = kind == "none" ? Kind::kNone : kind == "matrix" ? Kind::kMatrix : Kind::kGreedy;
  settings_.edge = spec.flag("normalized") ? 0 : 1;
  settings_.nms_threshold = spec.number("nms_threshold");
  settings_.nms_eta = spec.number("nms_eta");
  settings_.post_threshold = spec.number("post_threshold");
  settings_.use_gaussian = spec.flag("use_gaussian");
  settings_.gaussian_sigma = spec.number("gaussian_sigma");
}

void Nms::choose(const std::vector<Entry>& entries, Boxes& boxes, int32_t image,
                 std::vector<Candidate>& kept, Interrupt& interrupt) const {
  if (kept.empty()) kept.reserve(std::min<Index>(entries.size(), keep_top_k_));
  if (kind_ == Kind::kMatrix) return matrix(entries, boxes, image, kept, interrupt);
  greedy(entries, boxes, image, kept, interrupt);
}

// All classes go through together, best score first, so that the work ends at keep_top_k. Each
// candidate meets only the kept boxes of its own class.
void Nms::greedy(const std::vector<Entry>& entries, Boxes& boxes, int32_t image,
                 std::vector<Candidate>& kept, Interrupt& interrupt) const {
  Ranking ranking(entries);
  std::vector<Rivals> classes(class_count(entries), {0, 0, -1, settings_.nms_threshold});
  std::vector<KeptBlock> blocks;
  blocks.reserve(std::min({entries.size(), classes.size(), size_t(keep_top_k_)}));
  Index room = keep_top_k_;
  for (Index rank = 1; rank <= Index(entries.size()) && room > 0; ++rank) {
    if (rank % kCandidatesPerCheck == 0) interrupt.check();
    const Entry& entry = ranking.next();
    Rivals& rivals = classes[entry.class_id];
    if (rivals.seen++ >= nms_top_k_) continue;
    const Candidate candidate = candidate_of(entry, boxes, image);
    if (kind_ == Kind::kGreedy) {
      const KeptBoxes earlier{blocks.data(), rivals.newest_block, rivals.kept};
      if (rivals.kept && kernels_->suppressed(candidate.box, earlier, rivals.threshold, settings_)) {
        continue;
      }
      const int lane = rivals.kept++ % kMaxLanes;
      if (lane == 0) {
        blocks.emplace_back().older = rivals.newest_block;
        rivals.newest_block = blocks.size() - 1;
      }
      for (int corner = 0; corner < kBoxFields; ++corner) {
        blocks[rivals.newest_block].corners[corner][lane] = candidate.box[corner];
      }
      if (settings_.nms_eta < 1 && rivals.threshold > 0.5f) rivals.threshold *= settings_.nms_eta;
    }
    kept.push_back(candidate);
    --room;
  }
}

void Nms::matrix(const std::vector<Entry>& entries, Boxes& boxes, int32_t image,
                 std::vector<Candidate>& kept, Interrupt& interrupt) const {
  const Index classes = class_count(entries);
  std::vector<Index> starts(classes + 1);
  for (const Entry& entry : entries) ++starts[entry.class_id + 1];
  for (Index& count : starts) count = std::min(count, nms_top_k_);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  std::vector<Entry> by_class(starts.back());
  std::vector<Candidate> candidates;
  candidates.reserve(by_class.size());
  std::vector<Index> ends = starts;
  for (Ranking ranking(entries); candidates.size() < by_class.size();) {
    const Entry& entry = ranking.next();
    if (ends[entry.class_id] == starts[entry.class_id + 1]) continue;
    (by_class[ends[entry.class_id]++] = entry).source = candidates.size();
    candidates.push_back(candidate_of(entry, boxes, image));
  }

  const Team team(classes, by_class.size(), kCandidatesPerThread, &interrupt);
  team.share([&](Index, Index begin, Index end) {
    std::vector<float> scratch;
    for (Index at = begin; at < end; ++at) {
      if (const Index count = ends[at] - starts[at]) {
        decay_class(*kernels_, settings_, &by_class[starts[at]], count, candidates.data(), scratch,
                    interrupt);
      }
    }
  });

  const auto gone = [&](const Entry& entry) { return !(entry.score > settings_.post_threshold); };
  by_class.erase(std::remove_if(by_class.begin(), by_class.end(), gone), by_class.end());
  Ranking ranking(by_class);
  for (Index left = std::min<Index>(by_class.size(), keep_top_k_); left > 0; --left) {
    const Entry& entry = ranking.next();
    kept.emplace_back(candidates[entry.source]).score = entry.score;
  }
}

}  // namespace yolobox
