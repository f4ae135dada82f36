#include "frame.h"

#include <algorithm>

namespace yolobox {

Frame::Frame(const Kernels& kernels, const std::vector<Settings>& heads, const Settings& selection)
    : selector_(kernels, selection), images_(heads.at(0).number("images")) {
  for (const Settings& spec : heads) {
    const Head& head = decoders_.emplace_back(kernels, spec).head();
    require(head.images == images_, "the heads differ in their number of images");
    tensors_.push_back(head.tensor());
  }
}

std::vector<Candidate> Frame::run(const void* const* tensors, const int32_t* sizes,
                                  Interrupt& interrupt) const {
  std::vector<int32_t> decode_sizes(2 * images_);
  for (Index image = 0; image < images_; ++image) {
    std::copy_n(selector_.decode_size(sizes + 2 * image).begin(), 2, &decode_sizes[2 * image]);
  }
  std::vector<Candidate> found;
  found.reserve(256);
  int64_t first_row = 0;
  for (const Decoder& decoder : decoders_) {
    decoder.sparse(*tensors++, decode_sizes.data(), selector_.threshold(), first_row, found,
                   interrupt);
    first_row += decoder.head().boxes();
  }
  return selector_.finish(found, sizes, images_, interrupt);
}

}  // namespace yolobox
