// Whole jobs, free of Python. Callers see to it that every array has the size that it should.
#pragma once

#include "kernels.h"
#include "settings.h"

namespace yolobox {

// The kernels that this CPU can run, fastest first.
const std::vector<const Kernels*>& variants();

// Decodes the tensor of one head with anchors. `sizes` holds a height and a width an image.
class Decoder {
 public:
  // Reads a `HeadSpec`, and `last_dropped`.
  Decoder(const Kernels&, const Settings&);
  const Head& head() const { return head_; }

  // Writes every box and score.
  void dense(const void* tensor, const int32_t* sizes, const DenseResult&, Interrupt&) const;

  // Appends the entries of that result which are above the threshold.
  void sparse(const void* tensor, const int32_t* sizes, float threshold, int64_t first_row,
              std::vector<Candidate>& found, Interrupt&) const;

 private:
  const Kernels* kernels_;
  Head head_;
};

// One axis of a copy. Strides count items.
struct Axis {
  Index size, dst_stride, src_stride;
};

void copy(const Kernels&, float* dst, const float* src, std::vector<Axis>);
void copy_bytes(uint8_t* dst, const uint8_t* src, std::vector<Axis>);

}  // namespace yolobox
