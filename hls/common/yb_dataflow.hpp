// What every kernel's C++ shares: the bus, the macros of a dataflow region, and the trailer.
#pragma once

#include <ap_axi_sdata.h>
#include <ap_int.h>
#include <hls_stream.h>

#include "yb_interface.hpp"

#ifndef BUS_BITS
#define BUS_BITS 128
#endif

// A pragma whose arguments may be macros.
#define YB_PRAGMA_TEXT(text) _Pragma(#text)
#define YB_PRAGMA(text) YB_PRAGMA_TEXT(text)
#define YB_ARGUMENT(name, at) \
  YB_PRAGMA(HLS INTERFACE mode=s_axilite port=name bundle=control offset=at)

// To Vitis these are a stream, a call and nothing. The C simulation in tb/ gives them more to do.
#ifndef YB_FIFO
#define YB_FIFO(type, name, items) \
  hls::stream<type> name(#name);   \
  YB_PRAGMA(HLS STREAM variable=name depth=items)
#define YB_STAGE(function, ...) function(__VA_ARGS__)
#endif
#ifndef YB_TRIP
#define YB_TRIP()
#endif

namespace yb {

static_assert(BUS_BITS == 64 || BUS_BITS == 128, "BUS_BITS must be 64 or 128");

constexpr int BYTES = BUS_BITS / 8;
constexpr int TRAILER_BEATS = 16 / BYTES;

using Beat = ap_uint<BUS_BITS>;
using Keep = ap_uint<BYTES>;
using Word = ap_uint<32>;
using Axis = hls::stream<ap_axiu<BUS_BITS, 0, 0, 0>>;

// Reads a job's input packet. One that ends early is continued with stale data, and the rest of
// one that ends late is discarded, so a job always runs to its end.
class PacketReader {
 public:
  void open() { ended_ = starved_ = false; }

  Beat read(Axis& src) {
#pragma HLS INLINE
    if (ended_) {
      starved_ = true;
    } else {
      const auto beat = src.read();
      data_ = beat.data;
      keep_ = beat.keep;
      ended_ = beat.last;
    }
    return data_;
  }

  // The status of a packet whose last beat should lack `padding` bytes.
  ap_uint<2> close(Axis& src, ap_uint<4> padding) {
#pragma HLS INLINE
    if (starved_) return STATUS_SHORT;
    const Keep needed = Keep(~Keep(0)) >> padding;
    const bool too_short = ended_ && (needed & ~keep_) != 0;
    const bool too_long = !ended_ || (keep_ & ~needed) != 0;
  discard:
    while (!ended_) {
#pragma HLS PIPELINE II=1
#pragma HLS LOOP_TRIPCOUNT min=0 max=0
      ended_ = src.read().last;
    }
    return (too_short ? STATUS_SHORT : 0) | (too_long ? STATUS_LONG : 0);
  }

 private:
  Beat data_ = 0;
  Keep keep_ = 0;
  bool ended_ = false, starved_ = false;
};

inline void send(Axis& dst, Beat data, bool last) {
#pragma HLS INLINE
  ap_axiu<BUS_BITS, 0, 0, 0> beat;
  beat.data = data;
  beat.keep = -1;
  beat.strb = -1;
  beat.last = last;
  dst.write(beat);
}

// The beat of 16 bytes that `part` names: all of them, on a 128-bit bus.
inline Beat part_of(ap_uint<128> bits, bool part) {
#pragma HLS INLINE
  return TRAILER_BEATS == 2 && part ? Beat(bits >> 64) : Beat(bits);
}

inline ap_uint<128> trailer(int kernel, int version, ap_uint<16> status, Word capacity,
                            Word count) {
#pragma HLS INLINE
  return Trailer{MAGIC, kernel, version, status, BYTES, capacity, count}.pack();
}

}  // namespace yb
