// The stages of resize that put the bars round the pixels, and send both.
#pragma once

#include "resize_types.hpp"

namespace yb {

// Cuts a bar into pieces. The short one goes first, and whole beats follow.
class Bar {
 public:
  Bar(Length length, bool ends_job)
      : open_(length != 0),
        ends_job_(ends_job),
        length_(((length - 1) & (BYTES - 1)) + 1),
        after_((length - (BYTES + 1)) >> (BYTES == 16 ? 4 : 3)) {}

  bool open() const { return open_; }

  Piece next() {
#pragma HLS INLINE
    open_ = after_ >= 0;
    const Piece piece = {false, 0, length_, ends_job_ && !open_};
    length_ = BYTES;
    after_--;
    return piece;
  }

 private:
  bool open_, ends_job_;
  ap_uint<5> length_;               // of the next piece
  ap_int<Beats::width + 1> after_;  // counts the pieces after that, less 1
};

// Puts a letterbox's bars before, between and after the rows of pixels, up to a beat a clock.
inline void border(const Job& job, hls::stream<Pixel>& in, hls::stream<Piece>& out) {
  Bar bar(job.bars.leading, !job.has_pixels);
leading:
  while (bar.open()) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=0 max=40000
    out.write(bar.next());
  }
  if (!job.has_pixels) return;

  const Bar between(job.bars.between, false), trailing(job.bars.trailing, true);
  const Word used = job.out_channels == 1 ? 0xFFu : job.out_channels == 3 ? 0xFFFFFFu : 0xFFFFFFFFu;
  Ahead<Pixel> ahead(in);
pieces:
  for (bool last = false; !last;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Pixel pixel = ahead.item();
    Piece piece = {true, (pixel.bytes ^ job.bars.colour) & used, job.out_channels,
                   pixel.ends.job && !trailing.open()};
    if (bar.open()) {
      piece = bar.next();
    } else {
      if (pixel.ends.row) bar = pixel.ends.job ? trailing : between;
      if (!pixel.ends.job) ahead.next(in);
    }
    last = piece.last;
    out.write(piece);
  }
}

// The bars' colour lies beneath every beat, and repeats after this many bytes.
constexpr int PERIOD = 12;
using Pattern = ap_uint<8 * PERIOD>;

inline Pattern first_pattern(const Job& job) {
#pragma HLS INLINE
  Pattern pattern = 0;
  for (int i = 0; i < PERIOD; i++) {
#pragma HLS UNROLL
    pattern |= Pattern(byte_of(job.bars.colour, job.out_channels == 3 ? i % 3 : i % 4)) << 8 * i;
  }
  return pattern;
}

// Sends a beat that differs from the pattern in these bits, and moves the pattern on.
inline void send_painted(Axis& dst, Beat difference, Pattern& pattern) {
#pragma HLS INLINE
  const ap_uint<2 * Pattern::width> twice = (pattern, pattern);
  send(dst, difference ^ Beat(twice), false);
  pattern = twice >> 8 * (BYTES % PERIOD);
}

// Packs pieces into beats, and sends the trailer. A beat gathers only how its pixels differ from
// the bars' colour, so a bar just moves the position on. A job without pixels has been judged
// already, and `loaded` says how.
inline void pack(const Job& job, Verdict loaded, hls::stream<Piece>& in,
                 hls::stream<Verdict>& verdict, Axis& dst) {
  using Gathered = ap_uint<BUS_BITS + 16>;  // 2 bytes of a 3-byte pixel can reach the next beat
  Gathered bytes = 0;
  Pattern pattern = first_pattern(job);
  ap_uint<4> filled = 0;
  ap_uint<2 * Index::width + 1> count = 0;
  if (job.has_pixels || job.bars.leading != 0) {
    Ahead<Piece> ahead(in);
  pieces:
    for (bool last = false; !last;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
      YB_TRIP();
      const Piece piece = ahead.item();
      last = piece.last;
      if (!last) ahead.next(in);
      bytes |= Gathered(piece.difference) << 8 * int(filled);
      if (filled + piece.length >= BYTES) {
        send_painted(dst, bytes, pattern);
        bytes >>= BUS_BITS;
      }
      filled = (filled + piece.length) & (BYTES - 1);
      count += piece.is_pixel;
    }
  }
  if (filled != 0) send_painted(dst, bytes, pattern);

  const Verdict status = job.has_pixels ? verdict.read() : loaded;
closing:
  for (int part = 0; part < TRAILER_BEATS; part++) {
#pragma HLS PIPELINE II=1
    const ap_uint<128> bits = trailer(KERNEL_RESIZE, INTERFACE_VERSION, status, PHOTO_COLS, count);
    send(dst, part_of(bits, part), part == TRAILER_BEATS - 1);
  }
}

}  // namespace yb
