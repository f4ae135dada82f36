// The anchor-free stages that find the candidates among the class bytes, a beat a clock.
#pragma once

#include "yolo_box_free_types.hpp"

namespace yb {
namespace anchor_free {

using Offset = ap_int<16>;  // This counts bytes from lane 0 of the present beat.

inline Lanes lanes_within(Offset first, ap_uint<13> count) {
#pragma HLS INLINE
  Lanes lanes = 0;
  for (int lane = 0; lane < BYTES; lane++) {
#pragma HLS UNROLL
    lanes[lane] = lane >= first && lane < first + count;
  }
  return lanes;
}

inline ap_uint<5> count_of(Lanes lanes) {
#pragma HLS INLINE
  ap_uint<5> count = 0;
  for (int lane = 0; lane < BYTES; lane++) {
#pragma HLS UNROLL
    count += bool(lanes[lane]);
  }
  return count;
}

// Cuts the beats at the ends of cells, so that a step holds bytes of two cells at most, and
// compares the class bytes with the cut-offs. Beats with box bytes also go to `kept`.
static void free_walk(const Head& head, const FreeSlot& slot, hls::stream<Beat>& in,
                      hls::stream<Beat>& cutoffs, hls::stream<Beat>& kept,
                      hls::stream<Walked>& out) {
  if (!head.anchor_free) return;
  const Offset room_for_a_cell = BYTES - slot.channels;
  Offset end = slot.channels;  // The cell ends here.
  ap_uint<16> cells_left = slot.last_cell;
  ap_uint<RING_BITS> index = RING_BEATS - 1;  // The last beat that was kept lies here.
  RingByte box = 0;
  Beat keys = 0, least = 0;
  bool opens = true, last = false;
walk:
  while (!last) {
#pragma HLS PIPELINE II=1 style=flp
    YB_TRIP();
    const bool ends = end <= BYTES, stays = end <= room_for_a_cell;
    last = ends && cells_left == 0;
    if (opens) keys = in.read(), least = cutoffs.read();

    Beat unsigned_keys = keys;
    Lanes allowed = 0, passing = 0;
    for (int lane = 0; lane < BYTES; lane++) {
#pragma HLS UNROLL
      unsigned_keys[8 * lane + 7] = bool(keys[8 * lane + 7]) != bool(slot.is_signed);
      const Key key = key_at(unsigned_keys, lane);
      allowed[lane] = reaches(key, key_at(least, lane));
      // A class that is not allowed may still be its cell's best, and then the cell has no hit.
      passing[lane] = key >= slot.cutoff && (allowed[lane] || !slot.multi_label);
    }
    const Offset next_class = end + slot.first_class, own_class = next_class - slot.channels;
    const Lanes own = passing & lanes_within(own_class, slot.classes);
    const Lanes next_lanes = stays || last ? Lanes(0) : lanes_within(next_class, slot.classes);
    const Lanes next = passing & next_lanes;
    const ap_uint<4> last_own_turn = slot.multi_label && own != 0 ? int(count_of(own)) - 1 : 0;
    const ap_uint<5> next_turns = slot.multi_label ? count_of(next) : ap_uint<5>(next != 0);

    const Offset next_box = end + slot.first_box, own_box = next_box - slot.channels;
    const Offset own_box_end = own_box + SIDES * slot.bins_per_side;
    const bool has_box = (own_box < BYTES && own_box_end > 0) || next_box < BYTES;
    const bool keeps = opens && slot.bins_per_side != 0 && has_box;
    if (keeps) {
      kept.write(unsigned_keys);
      index++;
    }
    if (own_box >= 0 && own_box < BYTES) box = index * BYTES + own_box;
    out.write({unsigned_keys, allowed, own, next, last_own_turn, last_own_turn + next_turns,
               -own_class, {keeps, ends, last, box}});
    if (next_box < BYTES) box = index * BYTES + next_box;

    if (ends) cells_left--;
    end = stays  ? Offset(end + slot.channels)
          : ends ? Offset(end - room_for_a_cell)
                 : Offset(end - BYTES);
    opens = !stays;
  }
}

// Gives each passing class a turn of its own or, for the best class, each of the step's two cells.
static void free_sift(const Head& head, const FreeSlot& slot, hls::stream<Walked>& in,
                      hls::stream<Turn>& out) {
  if (!head.anchor_free) return;
  Ahead<Walked> ahead(in);
  Lanes taken = 0;
  ap_uint<5> turn = 0;
  bool is_next = false, last = false;
sift:
  while (!last) {
#pragma HLS PIPELINE II=1 style=flp
    YB_TRIP();
    const Walked step = ahead.item();
    const bool closes_own = turn == step.last_own_turn, done = turn == step.last_turn;
    const Lanes rest = (is_next ? step.next : step.own) & ~taken;
    const Lanes lanes = slot.multi_label ? Lanes(rest & Lanes(-rest)) : rest;
    last = done && step.progress.last;
    const ap_uint<12> first_class = step.first_class - (is_next ? int(slot.channels) : 0);
    out.write({step.keys, step.allowed, lanes, first_class,
               {step.progress.kept && turn == 0, step.progress.ends && closes_own, last,
                step.progress.box}});
    taken = done ? Lanes(0) : Lanes(taken | lanes);
    is_next = !done && (is_next || closes_own);
    turn = done ? 0 : int(turn) + 1;
    if (done && !last) ahead.next(in);
  }
}

// Finds the greatest key of each turn, and for the best class that of all the turns of a cell.
// The lowest of equal classes wins. A winner that is not allowed is no hit.
static void free_rank(const Head& head, const FreeSlot& slot, hls::stream<Turn>& in,
                      hls::stream<Ranked>& out) {
  if (!head.anchor_free) return;
  ap_uint<9> best = 0;  // This is a key, under a bit that says that there is one.
  ap_uint<12> best_class = 0;
  bool allowed = false, last = false;
rank:
  while (!last) {
#pragma HLS PIPELINE II=1 style=flp
    YB_TRIP();
    const Turn turn = in.read();
    ap_uint<9> values[BYTES];
    ap_uint<LANE_BITS> winners[BYTES];
#pragma HLS ARRAY_PARTITION variable=values complete
#pragma HLS ARRAY_PARTITION variable=winners complete
    for (int lane = 0; lane < BYTES; lane++) {
#pragma HLS UNROLL
      values[lane] = turn.lanes[lane] ? 256 + int(key_at(turn.keys, lane)) : 0;
      winners[lane] = lane;
    }
    for (int round = 0; round < LANE_BITS; round++) {
#pragma HLS UNROLL
      for (int lane = 0; lane < BYTES; lane += 2 << round) {
#pragma HLS UNROLL
        if (values[lane + (1 << round)] > values[lane]) {
          values[lane] = values[lane + (1 << round)];
          winners[lane] = winners[lane + (1 << round)];
        }
      }
    }
    if (values[0] > best) {
      best = values[0];
      best_class = turn.first_class + winners[0];
      allowed = turn.allowed[winners[0]];
    }
    const bool decides = slot.multi_label || turn.progress.ends;
    out.write({decides && best[8] && allowed, best_class, best, turn.progress});
    if (decides) best = 0;
    last = turn.progress.last;
  }
}

// Keeps each hit until its cell's box has gone by, which for a split level is in the next tensor.
// The input waits while a hit is due, so a due hit's cell is always the one that ended last.
static void free_hold(const Head& head, const FreeSlot& slot, hls::stream<Ranked>& in,
                      hls::stream<Order>& orders, hls::stream<Hit>& hits) {
  // The oldest hit is read this many turns before the wait ends, and as many after any write.
  constexpr int READ_TURN = 3, WAIT_TURNS = 5;
  static ap_uint<36> waiting[WAITING_HITS];
#pragma HLS BIND_STORAGE variable=waiting type=ram_s2p impl=bram
  static ap_uint<12> written = 0, released = 0;
  if (!head.anchor_free) return;
  if (slot.classes != 0) written = released = 0;

  Ahead<Ranked> ahead(in);
  ap_uint<36> read = 0, oldest = 0;
  ap_uint<12> count = written - released;
  ap_uint<3> wait = WAIT_TURNS;
  ap_uint<17> cell = 0, closed = -1;  // The input is in one cell, and has ended the other.
  ap_uint<15> x = 0, y = 0, closed_x = 0, closed_y = 0;
  RingByte box = 0;
  bool due = false, fresh = false, overflow = false, ended = false;
hold:
  while (wait != 0 || due || !ended) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS DEPENDENCE variable=waiting type=inter true distance=3
    YB_TRIP();
    const ap_uint<17> oldest_cell = oldest >> 20;
    if (wait != 0) {
      due = slot.bins_per_side != 0 && count != 0 && oldest_cell == closed;
      oldest = read;
      if (wait == READ_TURN) read = waiting[ap_uint<11>(released)];
      wait--;
    } else if (due) {
      hits.write({false, false, fresh, oldest_cell, oldest >> 8, oldest, closed_x, closed_y});
      orders.write({false, fresh, false, box});
      fresh = false;
      released++;
      count--;
      wait = WAIT_TURNS;
    } else {
      const Ranked ranked = ahead.item();
      due = slot.bins_per_side != 0 && count != 0 && ranked.progress.ends && oldest_cell == cell;
      if (ranked.hit && count == WAITING_HITS) {
        overflow = true;
      } else if (ranked.hit) {
        waiting[ap_uint<11>(written++)] = (ap_uint<16>(cell), ranked.class_id, ranked.key);
        if (count++ == 0) wait = WAIT_TURNS;
      }
      if (ranked.progress.ends) {
        closed = cell++;
        closed_x = x;
        closed_y = y;
        if (x == slot.last_x) y += slot.stride;
        x = x == slot.last_x ? 0 : int(x + slot.stride);
        box = ranked.progress.box;
        fresh = true;
      }
      orders.write({ranked.progress.kept, false, false, 0});
      ended = ranked.progress.last;
      if (!ended) ahead.next(in);
    }
  }
  orders.write({false, false, true, 0});
  hits.write({true, overflow, false, 0, 0, 0, 0, 0});
}

}  // namespace anchor_free
}  // namespace yb
