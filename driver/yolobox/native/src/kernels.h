// The inner loops, as each instruction set offers them, and the plain data that they work on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "interrupt.h"

namespace yolobox {

using Index = std::ptrdiff_t;

constexpr int kBoxFields = 4;
constexpr int kMaxAnchors = 64;
constexpr int kMaxLanes = 16;
constexpr Index kStripCells = 1024;

struct TensorSize {
  int64_t items;
  int item_bytes;
};

// One head with anchors. Offsets and strides count elements.
struct Head {
  int32_t images, anchors, rows, cols, classes;
  bool int8, clip, square, iou_aware;
  Index image_stride, anchor_stride, field_stride, cell_stride;
  Index first_field;  // The IoU channels come before it, `field_stride` apart.
  float input_scale;
  float last_dropped;  // the largest raw objectness that is dropped; NaN if there is none
  float log_conf_thresh, iou_factor;
  float scale_x_y, downsample_ratio;
  float anchor_sizes[kMaxAnchors][2];

  Index cells() const { return Index{rows} * cols; }
  Index boxes() const { return cells() * anchors; }
  TensorSize tensor() const { return {int64_t{images} * image_stride, int8 ? 1 : 4}; }
};

// A run of the cells of one anchor in one image: kStripCells of them, and for the last strip of a
// plane also the remainder.
struct Strip {
  const Head* head;
  const void* tensor;
  const int32_t* sizes;
  Index image, anchor, begin, end;
};

struct DenseResult {
  float* boxes;
  float* scores;
  bool planar;
};

struct Candidate {
  int64_t row;
  int32_t image, class_id;
  float score, box[kBoxFields];
};

// A candidate of one image, without its box. `source` says where that is found.
struct Entry {
  float score;
  int32_t class_id;
  uint32_t row, source;
};

struct NmsSettings {
  bool use_gaussian;
  float edge;  // This is 1 where corners count as pixels, and else 0.
  float nms_threshold, nms_eta, post_threshold, gaussian_sigma;
};

struct KeptBlock {
  float corners[kBoxFields][kMaxLanes];
  int32_t older;  // This is the position of the class's previous block, or -1.
};

// The one or more boxes that greedy NMS has kept of a class. Only the newest block has free lanes.
struct KeptBoxes {
  const KeptBlock* blocks;
  Index newest_block, count;
};

// The boxes of one class by falling score. Each array has kMaxLanes spare floats past `count`.
struct RankedBoxes {
  Index count;
  const float *x0, *y0, *x1, *y1;
  float *largest_iou, *least_term;  // scratch
};

struct Kernels {
  const char* name;
  // Writes every box and score of the strip.
  void (*decode)(const Strip&, const DenseResult&);
  // Appends the entries of that result which are above the threshold.
  void (*select)(const Strip&, float threshold, int64_t first_row, std::vector<Candidate>&);
  // Says whether a box overlaps one of the kept boxes by more than the threshold.
  bool (*suppressed)(const float* box, const KeptBoxes&, float threshold, const NmsSettings&);
  // Sets each box's factor to the decay of matrix NMS.
  void (*decay)(const RankedBoxes&, const NmsSettings&, float* factors, Interrupt&);
  // dst[row * dst_stride + col] = src[col * src_stride + row]
  void (*transpose)(float* dst, Index dst_stride, const float* src, Index src_stride, Index rows,
                    Index cols);
};

namespace baseline {
extern const Kernels kernels;
}
namespace avx2 {
extern const Kernels kernels;
}
namespace avx512 {
extern const Kernels kernels;
}

}  // namespace yolobox
