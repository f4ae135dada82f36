#include "select.h"

#include <cmath>
#include <cstring>
#include <optional>

#include "threads.h"

namespace yolobox {
namespace {

constexpr int64_t kCandidatesPerThread = 1 << 13;

// The way from a letterboxed input to a photo, as `spec.fit` defines it. Axis 0 is x.
class Letterbox {
 public:
  Letterbox(const std::array<int32_t, 2>& input, const int32_t* photo, bool clip) : clip_(clip) {
    const int64_t sides[] = {photo[1], photo[0]}, room[] = {input[1], input[0]};
    const int full = sides[0] * room[1] >= sides[1] * room[0] ? 0 : 1;
    for (int axis = 0; axis < 2; ++axis) {
      const double exact = double(sides[axis] * room[full]) / sides[full];
      const double window = std::max(std::nearbyint(exact), 1.0);
      origin_[axis] = std::floor((room[axis] - window) / 2);
      gain_[axis] = sides[axis] / window;
      border_[axis] = sides[axis] - 1;
    }
  }

  void move(float* box) const {
    // A dropped cell has no place to move from.
    if (box[0] == 0 && box[1] == 0 && box[2] == 0 && box[3] == 0) return;
    for (int axis = 0; axis < 2; ++axis) {
      const float low = (box[axis] - origin_[axis]) * gain_[axis];
      const float high = (box[2 + axis] - origin_[axis]) * gain_[axis];
      // The clip is one-sided, and a NaN becomes the border, as in yolo_box.
      box[axis] = !clip_ || low > 0 ? low : 0;
      box[2 + axis] = !clip_ || high < border_[axis] ? high : border_[axis];
    }
  }

 private:
  bool clip_;
  double origin_[2], gain_[2];
  float border_[2];
};

// Gives the boxes of candidates that came with theirs.
class ListedBoxes final : public Boxes {
 public:
  ListedBoxes(const Candidate* found, const Letterbox* fit) : found_(found), fit_(fit) {}

  void get(const Entry& entry, float* box) override {
    std::memcpy(box, found_[entry.source].box, sizeof found_->box);
    if (fit_) fit_->move(box);
  }

 private:
  const Candidate* found_;
  const Letterbox* fit_;
};

}  // namespace

Selector::Selector(const Kernels& kernels, const Settings& spec)
    : nms_(kernels, spec),
      threshold_(spec.number("score_threshold")),
      background_(std::min(spec.number("background_label"), double{INT32_MAX})),
      letterbox_(!spec.numbers("letterbox").empty()),
      clip_(spec.flag("clip")) {
  const std::vector<double>& size = spec.numbers("letterbox");
  if (letterbox_) input_ = {int32_t(size.at(1)), int32_t(size.at(0))};
}

std::vector<Candidate> Selector::finish(const std::vector<Candidate>& found, const int32_t* sizes,
                                        Index images, Interrupt& interrupt) const {
  const Index count = found.size();
  std::vector<std::vector<Entry>> entries(images);
  for (auto& own : entries) own.reserve(count / images);
  for (Index index = 0; index < count; ++index) {
    const Candidate& one = found[index];
    require(one.image >= 0 && one.image < images && one.class_id >= 0,
            "a candidate's image or class is out of range");
    if (!(one.score > threshold_) || one.class_id == background_) continue;
    entries[one.image].push_back({one.score, one.class_id, uint32_t(one.row), uint32_t(index)});
  }

  std::vector<Candidate> kept;
  const Team team(images, count, kCandidatesPerThread, &interrupt);
  team.collect(kept, [&](Index begin, Index end, std::vector<Candidate>& own) {
    for (Index image = begin; image < end; ++image) {
      if (entries[image].empty()) continue;
      std::optional<Letterbox> fit;
      if (letterbox_) fit.emplace(input_, sizes + 2 * image, clip_);
      ListedBoxes boxes(found.data(), fit ? &*fit : nullptr);
      nms_.choose(entries[image], boxes, image, own, interrupt);
    }
  });
  return kept;
}

}  // namespace yolobox
