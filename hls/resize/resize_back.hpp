// The stages of resize that make and send the output pixels.
#pragma once

#include "resize_types.hpp"

namespace yb {

// One channel of one row, with 7 fraction bits. The weights add up to 1, so one product is enough.
inline ap_uint<15> across(ap_uint<64> window, int channel, ap_uint<3> channels, Weight weight) {
#pragma HLS INLINE
  const Byte left = byte_of(window, channel);
  const Byte right = channels == 1   ? byte_of(window, channel + 1)
                     : channels == 3 ? byte_of(window, channel + 3)
                                     : byte_of(window, channel + 4);
  const ap_int<9> rise = right - left;
  return ((ap_uint<19>(left) << WEIGHT_BITS) + rise * weight) >> 4;
}

// OpenCV's fixed-point blend, across and then down, for the four channels of a pixel at once.
inline void blend(const Job& job, hls::stream<Fetched>& in, hls::stream<Pixel>& out) {
pixels:
  for (bool last = !job.has_pixels; !last;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Fetched fetched = in.read();
    const Mix& mix = fetched.mix;
    const Weight upper = (1 << WEIGHT_BITS) - mix.lower;
    Word bytes = 0;
    for (int channel = 0; channel < 4; channel++) {
#pragma HLS UNROLL
      const ap_uint<15> even = across(fetched.windows[0], channel, job.channels, mix.right);
      const ap_uint<15> odd = across(fetched.windows[1], channel, job.channels, mix.right);
      const ap_uint<10> upper_share = (mix.upper_ring ? odd : even) * upper >> 16;
      const ap_uint<10> lower_share = (mix.lower_ring ? odd : even) * mix.lower >> 16;
      bytes |= Word(Byte((upper_share + lower_share + 2) >> 2)) << 8 * channel;
    }
    last = mix.last;
    out.write({bytes, last});
  }
}

// Swaps red and blue, then looks each channel up in its table of levels, where the job says so.
inline void recolour(const Job& job, const Byte levels[4][LEVELS], hls::stream<Pixel>& in,
                     hls::stream<Pixel>& out) {
pixels:
  for (bool last = !job.has_pixels; !last;) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Pixel pixel = in.read();
    Word bytes = 0;
    for (int channel = 0; channel < 4; channel++) {
#pragma HLS UNROLL
      const bool swapped = job.swap && channel % 2 == 0;
      const Byte value = byte_of(pixel.bytes, swapped ? channel ^ 2 : channel);
      bytes |= Word(job.map ? levels[channel][value] : value) << 8 * channel;
    }
    last = pixel.last;
    out.write({bytes, last});
  }
}

// Packs pixels into beats, fills the last one with zeros, and sends the trailer. A job without
// pixels has been judged already, and `loaded` says how.
inline void pack(const Job& job, Verdict loaded, hls::stream<Pixel>& in,
                 hls::stream<Verdict>& verdict, Axis& dst) {
  using Gathered = ap_uint<BUS_BITS + 16>;  // 2 bytes of a 3-byte pixel can reach the next beat
  const Word used = job.channels == 1 ? 0xFFu : job.channels == 3 ? 0xFFFFFFu : 0xFFFFFFFFu;
  Gathered bytes = 0;
  ap_uint<4> filled = 0;
  ap_uint<25> count = 0;
pixels:
  for (bool last = !job.has_pixels; !last; count++) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    const Pixel pixel = in.read();
    bytes |= Gathered(pixel.bytes & used) << 8 * int(filled);
    if (filled + job.channels >= BYTES) {
      send(dst, bytes, false);
      bytes >>= BUS_BITS;
    }
    filled = (filled + job.channels) & (BYTES - 1);
    last = pixel.last;
  }
  if (filled != 0) send(dst, bytes, false);

  const Verdict status = job.has_pixels ? verdict.read() : loaded;
closing:
  for (int part = 0; part < TRAILER_BEATS; part++) {
#pragma HLS PIPELINE II=1
    const ap_uint<128> bits = trailer(KERNEL_RESIZE, INTERFACE_VERSION, status, MAX_SIDE, count);
    send(dst, part_of(bits, part), part == TRAILER_BEATS - 1);
  }
}

}  // namespace yb
