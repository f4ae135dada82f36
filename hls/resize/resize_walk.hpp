// Where on one axis of the source each output pixel lies. docs/resize.md has the arithmetic.
#pragma once

#include "resize_types.hpp"

namespace yb {

inline Walk walk_of(Word start, Word step, Word rests, Whole whole) {
#pragma HLS INLINE
  Walk walk;
  walk.start = start;
  walk.step = step;
  walk.rests.unpack(rests);
  walk.room = 2 * whole.last + 1 - walk.rests.step;
  walk.whole = whole;
  return walk;
}

struct Place {
  Position position;
  Rest rest;  // makes the sum exact, however many steps it has
};

inline Place first_place(const Walk& walk) {
#pragma HLS INLINE
  return {walk.start, walk.rests.start};
}

inline Place next_place(const Walk& walk, Place place) {
#pragma HLS INLINE
  const bool carries = place.rest > walk.room;
  return {place.position + walk.step + carries,
          place.rest + (carries ? Rest(~walk.room) : walk.rests.step)};
}

// The pixel at or before a place, or else the first one.
inline Index pixel_at(Place place) {
#pragma HLS INLINE
  return place.position < 0 ? Index(0) : Index(place.position >> WEIGHT_BITS);
}

// OpenCV rounds to float32 first, which makes a tie of what is near one, and gives a tie the even
// weight.
inline Weight weigh(const Whole& whole, Place place) {
#pragma HLS INLINE
  const Index pixel = pixel_at(place) + whole.origin;
  // The greatest rest below half a float32's spacing, which doubles with the pixel's number.
  Index near = 0;
  for (int bit = 1; bit < Index::width; bit++) {
#pragma HLS UNROLL
    if (pixel >> bit == 1) near = whole.last >> (Index::width - bit);
  }
  const bool down = place.rest <= near, up = 2 * whole.last + 1 - place.rest < near;
  const ap_uint<WEIGHT_BITS> fraction = place.position;
  return fraction + ((fraction & 1) == 0 ? 0 : down ? -1 : int(up));
}

}  // namespace yb
