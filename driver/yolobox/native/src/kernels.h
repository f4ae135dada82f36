// The inner loops, as each instruction set offers them, and the plain data that they work on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace yolobox {

using Index = std::ptrdiff_t;

constexpr int kBoxFields = 4;
constexpr int kMaxAnchors = 64;
constexpr int kMaxLanes = 16;
constexpr Index kStripCells = 1024;

// One head, as `native.pack_head` packs it. Offsets and strides count elements.
struct Head {
  int32_t images, anchors, rows, cols, classes;
  int32_t int8, clip, square, iou_aware;
  int32_t image_stride, anchor_stride, field_stride, cell_stride;
  int32_t first_field;  // the IoU channels come before it, `field_stride` apart
  float input_scale;
  float last_dropped;  // the largest raw objectness that is dropped; NaN if there is none
  float log_conf_thresh, iou_factor;
  float scale_x_y, downsample_ratio;
  float anchor_sizes[kMaxAnchors][2];

  Index cells() const { return Index{rows} * cols; }
  Index boxes() const { return cells() * anchors; }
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

// As `NmsSettings.packed` lays it out.
struct NmsSettings {
  int32_t matrix, nms_top_k, keep_top_k, normalized, background_label, use_gaussian;
  float score_threshold, nms_threshold, nms_eta, post_threshold, gaussian_sigma;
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
  // Sets each box's factor to 1 if greedy NMS keeps it, else to 0.
  void (*greedy)(const RankedBoxes&, const NmsSettings&, float* factors);
  // Sets each box's factor to the decay of matrix NMS.
  void (*decay)(const RankedBoxes&, const NmsSettings&, float* factors);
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
