// The anchor-free front end: from the beats of one int8 or uint8 NHWC tensor to candidates. It is
// the twin of hls/yolo_box/yolo_box_free.hpp, and docs/anchor-free-kernel.md describes it.
//
// `slot` and `head` are steady from one clock before `head_start` until the end marker is taken.
`default_nettype none

module yolo_box_free
  import yolo_box_pkg::candidate_t, yolo_box_free_interface_pkg::*, yolo_box_free_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire             clk,
    input wire             rst,
    input wire free_slot_t slot,
    input wire [3:0]       head,
    input wire             head_start,

    input  wire                beat_valid,
    output logic               beat_ready,
    input  wire [BUS_BITS-1:0] beat,
    input  wire                filters,
    input  wire [BUS_BITS-1:0] cutoffs,  // These come a clock after `beat_ready`.

    output logic       out_valid,
    input  wire        out_ready,
    output candidate_t out
);
  localparam int BYTES = BUS_BITS / 8;

  typedef struct packed {
    walked_t step;
    logic [BUS_BITS-1:0] keys;
    logic [BYTES-1:0] allowed, own, next;
  } walked_beat_t;

  // In each pair, index 0 is a buffer's input and index 1 its output.
  logic [1:0] kept_valid, kept_ready, walked_valid, walked_ready, ranked_valid, ranked_ready;
  logic [1:0] order_valid, order_ready, hit_valid, hit_ready, bins_valid, bins_ready;
  logic [1:0] peaks_valid, peaks_ready, distance_valid, distance_ready;
  logic [BUS_BITS-1:0] kept[2];
  walked_beat_t walked[2];
  ranked_t ranked[2];
  order_t order[2];
  hit_t hit[2];
  bins_t box_bins[2];
  sides_t peaks[2];
  distance_t distance[2];

  yolo_box_free_walk #(.BUS_BITS(BUS_BITS)) walk (
      .clk, .rst, .slot, .head_start, .beat_valid, .beat_ready, .beat, .filters, .cutoffs,
      .kept_valid(kept_valid[0]), .kept_ready(kept_ready[0]), .kept(kept[0]),
      .out_valid(walked_valid[0]), .out_ready(walked_ready[0]),
      .out(walked[0].step), .keys(walked[0].keys), .allowed(walked[0].allowed),
      .own(walked[0].own), .next(walked[0].next)
  );
  yb_fifo #(.WIDTH(BUS_BITS)) kept_fifo (
      .clk, .rst,
      .in_valid(kept_valid[0]), .in_ready(kept_ready[0]), .in(kept[0]),
      .out_valid(kept_valid[1]), .out_ready(kept_ready[1]), .out(kept[1]), .stride(1)
  );
  yb_buffer #(.WIDTH($bits(walked_beat_t))) walked_buffer (
      .clk, .rst,
      .in_valid(walked_valid[0]), .in_ready(walked_ready[0]), .in(walked[0]),
      .out_valid(walked_valid[1]), .out_ready(walked_ready[1]), .out(walked[1])
  );

  logic turn_valid;
  turn_t turn;
  logic [BYTES-1:0] lanes, allowed_q;
  logic [BUS_BITS-1:0] keys_q;

  always_ff @(posedge clk) begin
    if (ranked_ready[0]) {keys_q, allowed_q} <= {walked[1].keys, walked[1].allowed};
  end

  yolo_box_free_sift #(.BUS_BITS(BUS_BITS)) sift (
      .clk, .rst, .advance(ranked_ready[0]), .slot,
      .in_valid(walked_valid[1]), .in_ready(walked_ready[1]),
      .in(walked[1].step), .own(walked[1].own), .next(walked[1].next),
      .out_valid(turn_valid), .out(turn), .lanes
  );
  yolo_box_free_rank #(.BUS_BITS(BUS_BITS)) rank (
      .clk, .rst, .advance(ranked_ready[0]), .multi_label(slot.multi_label),
      .in_valid(turn_valid), .in(turn), .keys(keys_q), .allowed(allowed_q), .lanes,
      .out_valid(ranked_valid[0]), .out(ranked[0])
  );
  yb_skid #(.WIDTH($bits(ranked_t))) ranked_skid (
      .clk, .rst,
      .in_valid(ranked_valid[0]), .in_ready(ranked_ready[0]), .in(ranked[0]),
      .out_valid(ranked_valid[1]), .out_ready(ranked_ready[1]), .out(ranked[1])
  );

  yolo_box_free_hold hold (
      .clk, .rst, .slot, .head_start,
      .in_valid(ranked_valid[1]), .in_ready(ranked_ready[1]), .in(ranked[1]),
      .order_valid(order_valid[0]), .order_ready(order_ready[0]), .order(order[0]),
      .hit_valid(hit_valid[0]), .hit_ready(hit_ready[0]), .hit(hit[0])
  );
  // The orders' FIFO lets the walk run on while a cluster's boxes are read.
  yb_fifo #(.WIDTH($bits(order_t)), .DEPTH(8)) order_fifo (
      .clk, .rst,
      .in_valid(order_valid[0]), .in_ready(order_ready[0]), .in(order[0]),
      .out_valid(order_valid[1]), .out_ready(order_ready[1]), .out(order[1]), .stride(1)
  );
  yb_fifo #(.WIDTH($bits(hit_t))) hit_fifo (
      .clk, .rst,
      .in_valid(hit_valid[0]), .in_ready(hit_ready[0]), .in(hit[0]),
      .out_valid(hit_valid[1]), .out_ready(hit_ready[1]), .out(hit[1]), .stride(1)
  );

  // The FIFO of peaks is as deep as that of bins, which fills first.
  assign peaks_valid[0] = bins_valid[0] && bins_ready[0] && box_bins[0].lowest;

  yolo_box_free_fetch #(.BUS_BITS(BUS_BITS)) fetch (
      .clk, .rst, .advance(bins_ready[0]), .bin_count(slot.bins_per_side), .head_start,
      .in_valid(order_valid[1]), .in_ready(order_ready[1]), .in(order[1]),
      .kept_ready(kept_ready[1]), .kept(kept[1]),
      .out_valid(bins_valid[0]), .out(box_bins[0]), .peaks(peaks[0])
  );
  yb_fifo #(.WIDTH($bits(bins_t))) bins_fifo (
      .clk, .rst,
      .in_valid(bins_valid[0]), .in_ready(bins_ready[0]), .in(box_bins[0]),
      .out_valid(bins_valid[1]), .out_ready(bins_ready[1]), .out(box_bins[1]), .stride(1)
  );
  yb_fifo #(.WIDTH($bits(sides_t))) peaks_fifo (
      .clk, .rst,
      .in_valid(peaks_valid[0]), .in_ready(peaks_ready[0]), .in(peaks[0]),
      .out_valid(peaks_valid[1]), .out_ready(peaks_ready[1]), .out(peaks[1]), .stride(1)
  );

  logic weigh_ready, sums_valid, sums_ready;
  sums_t [SIDES-1:0] sums;

  assign bins_ready[1]  = weigh_ready && peaks_valid[1];
  assign peaks_ready[1] = weigh_ready && box_bins[1].lowest;

  yolo_box_free_weigh weigh (
      .clk, .rst, .slot, .head_start,
      .in_valid(peaks_valid[1]), .in_ready(weigh_ready), .in(box_bins[1]), .peaks(peaks[1]),
      .out_valid(sums_valid), .out_ready(sums_ready), .out(sums)
  );
  yolo_box_free_divide divide (
      .clk, .rst, .advance(distance_ready[0]),
      .in_valid(sums_valid), .in_ready(sums_ready), .in(sums),
      .out_valid(distance_valid[0]), .out(distance[0])
  );
  yb_skid #(.WIDTH($bits(distance_t))) distance_skid (
      .clk, .rst,
      .in_valid(distance_valid[0]), .in_ready(distance_ready[0]), .in(distance[0]),
      .out_valid(distance_valid[1]), .out_ready(distance_ready[1]), .out(distance[1])
  );
  yolo_box_free_corner corner (
      .clk, .rst, .slot, .head,
      .hit_valid(hit_valid[1]), .hit_ready(hit_ready[1]), .hit(hit[1]),
      .distance_valid(distance_valid[1]), .distance_ready(distance_ready[1]),
      .distance(distance[1]), .out_valid, .out_ready, .out
  );

`ifndef SYNTHESIS
  an_order_finds_its_beat :
  assert property (@(posedge clk) disable iff (rst) kept_ready[1] |-> kept_valid[1]);
  a_peak_finds_room :
  assert property (@(posedge clk) disable iff (rst) peaks_valid[0] |-> peaks_ready[0]);
  a_peak_has_its_bins :
  assert property (@(posedge clk) disable iff (rst) peaks_valid[1] |-> bins_valid[1]);
`endif
endmodule

`default_nettype wire
