// The stages of yolo_box that take the front ends' candidates to the output packets.
#pragma once

#include "yolo_box_types.hpp"

namespace yb {

// Sends the candidates of the head's front end to the selection stage, or past it. Every stream
// carries one end marker a head, whether it is in use or not.
inline void route(const Head& head, hls::stream<Candidate>& anchored, hls::stream<Candidate>& free,
                  hls::stream<Candidate>& offered, hls::stream<Candidate>& direct) {
  Candidate now;
candidates:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = head.anchor_free ? free.read() : anchored.read();
    if (head.selects || now.last) offered.write(now);
    if (!head.selects || now.last) direct.write(now);
  } while (!now.last);
  head.anchor_free ? anchored.read() : free.read();
}

// Joins the two ways again, and the status flags of their markers.
inline void merge(const Head& head, hls::stream<Candidate>& kept, hls::stream<Candidate>& direct,
                  hls::stream<Candidate>& out) {
  Candidate now;
rows:
  do {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
    YB_TRIP();
    now = head.selects ? kept.read() : direct.read();
    if (!now.last) out.write(now);
  } while (!now.last);
  const Candidate other = head.selects ? direct.read() : kept.read();
  out.write(end_marker(now.score | other.score));
}

// Returns the 32 bytes of a record, or a dense job's beat in the upper 16 of them.
inline ap_uint<256> record_of(const Candidate& row) {
#pragma HLS INLINE
  const RecordHead fields = {row.score, row.class_id, row.cell_id, row.anchor, row.image, row.head};
  ap_uint<256> bits = fields.pack();
corners:
  for (int i = 0; i < 4; i++) {
#pragma HLS UNROLL
    bits.range(128 + 32 * i + 31, 128 + 32 * i) = row.box[i];
  }
  return bits;
}

inline void send_trailer(Axis& dst, ap_uint<16> status, Word records) {
#pragma HLS INLINE
  const int capacity = COMPACT ? 0 : PLANE_CELLS;
  const auto bits = trailer(KERNEL_YOLO_BOX, INTERFACE_VERSION, status, capacity, records);
  if (TRAILER_BEATS == 2) send(dst, part_of(bits, false), false);
  send(dst, part_of(bits, true), true);
}

// Sends a record for each candidate, or a dense job's beats. A trailer ends the job, and also each
// packet that reaches `packet_records`, unless that is 0.
inline void emit(const Head& head, hls::stream<Candidate>& in, hls::stream<Verdict>& verdict,
                 Axis& dst) {
  const bool sparse = head.selects || head.anchor_free || head.slot.sparse;
  static Word records;  // in the open packet, which may span heads
  static ap_uint<16> flags;
  if (head.first) records = flags = 0;

  const Word last_record = head.packet_records - 1;
  Ahead<Candidate> rows(in);
packets:
  while (!rows.item().last) {
#pragma HLS LOOP_TRIPCOUNT min=1 max=1
    ap_uint<2> part = sparse ? 0 : BOX_BEATS;
    bool row_ends = !sparse, fills = false, full = false;
  beats:
    while (!rows.item().last && !full) {
#pragma HLS PIPELINE II=1 style=flp
#pragma HLS LOOP_TRIPCOUNT min=1 max=400000
      YB_TRIP();
      send(dst, record_of(rows.item()) >> BUS_BITS * part, false);
      if (row_ends) rows.next(in);
      if (sparse) {
        // A record takes two trips or more, so its count is compared a trip early.
        full = row_ends && fills;
        fills = records == last_record;
        if (row_ends) records++;
        row_ends = part == RECORD_BEATS - 2;
        part = (part + 1) % RECORD_BEATS;
      }
    }
    if (full) {
      send_trailer(dst, STATUS_MORE, records);
      records = 0;
    }
  }
  const Verdict status = verdict.read();
  flags = flags | status | rows.item().score;
  if (head.last) send_trailer(dst, flags, records);
}

}  // namespace yb
