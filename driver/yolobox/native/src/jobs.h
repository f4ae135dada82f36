// Whole jobs, free of Python. Callers see to it that every array has the size that it should.
#pragma once

#include "kernels.h"

namespace yolobox {

// The kernels that this CPU can run, fastest first.
const std::vector<const Kernels*>& variants();

struct Input {
  Head head;
  const void* tensor;
};

void decode(const Kernels&, const Input&, const int32_t* sizes, const DenseResult&);

// The fields of `spec.Candidates`.
struct Columns {
  Index count;
  int32_t* image;
  int64_t* row;
  int32_t* class_id;
  float* score;
  float* box;
};

// The scores above a threshold, in an order that does not depend on the number of threads.
class Selection {
 public:
  Selection(const Kernels&, const std::vector<Input>&, const int32_t* sizes, float threshold);
  Index count() const;
  void write(Columns) const;

 private:
  std::vector<std::vector<Candidate>> runs_;
};

// The candidates that NMS keeps, in Paddle's order. They must outlive this object.
class Suppression {
 public:
  // Throws std::invalid_argument if an image or a class is out of range.
  Suppression(const Kernels&, const Columns& candidates, Index images, const NmsSettings&);
  Index count() const { return entries_.size(); }
  void write(float* out, int32_t* counts, int64_t* rows) const;

  struct Entry {
    float score;
    int32_t class_id;
    int64_t row;
    Index source;
  };

 private:
  const Columns candidates_;
  const Index images_;
  std::vector<Entry> entries_;
};

// One axis of a copy. Strides count floats.
struct Axis {
  Index size, dst_stride, src_stride;
};

void copy(const Kernels&, float* dst, const float* src, std::vector<Axis>);

}  // namespace yolobox
