// The front end for heads with anchors. It turns a head's beats into candidates, or into the beats
// of the dense result, and then gives an end marker.
//
//   scout - plan - align - filter - retain - thin - weigh - choose - sift - FIFO
//   FIFO - issue - recall - fill - activate - corner - assemble
//
// The front half takes a beat a clock and stops when the FIFO is full. The back half moves as one
// pipeline: it gives a beat a clock and stops when `advance` is low.
`default_nettype none

module yolo_box_anchored
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter int BUS_BITS = 128,
    parameter bit COMPACT  = 0
) (
    input wire        clk,
    input wire        rst,
    input wire slot_t slot,
    input wire [3:0]  head,
    input wire        head_start,

    input  wire                 arrives,     // `arriving` enters the FIFO that `beat` comes from
    output logic                may_arrive,
    input  wire  [BUS_BITS-1:0] arriving,
    input  wire                 beat_valid,
    output logic                beat_ready,
    input  wire  [BUS_BITS-1:0] beat,
    output stride_t             beat_stride,

    // With `filters`, `class_cutoffs` is read on `cutoffs_read`.
    input  wire                 filters,
    output logic                cutoffs_read,
    output logic [        11:0] cutoffs_class,
    input  wire  [BUS_BITS-1:0] cutoffs,

    // The anchors' window is read on `anchor_read`, and the sizes' on `advance`.
    output logic           anchor_read,
    output logic [5:0]     anchor_index,
    input wire log_t [1:0] anchor,        // x and y
    output logic [7:0]     image_index,
    input wire [1:0][15:0] image_size,    // width and height

    output logic       out_valid,
    input  wire        advance,
    output candidate_t out
);
  logic live_valid, live_ready, live, planned_valid, planned_ready, aligned_valid, align_advance;
  logic filtered_valid, thinned_valid, weighed_valid, sifted_valid, front_advance;
  unit_t unit;
  planned_t planned;
  aligned_t aligned;
  filtered_t filtered, thinned;
  weighed_t weighed, chosen;
  sifted_t sifted;

  yolo_box_scout #(.BUS_BITS(BUS_BITS)) scout (
      .clk, .rst, .slot, .head_start, .unit, .arrives, .beat_ready(may_arrive), .beat(arriving),
      .out_valid(live_valid), .out_ready(live_ready), .out(live)
  );
  yolo_box_plan #(.BUS_BITS(BUS_BITS)) plan (
      .clk, .rst, .slot, .head_start, .unit, .live_valid, .live_ready, .live,
      .out_valid(planned_valid), .out_ready(planned_ready), .out(planned)
  );
  yolo_box_align #(.BUS_BITS(BUS_BITS)) align (
      .clk, .rst, .advance(align_advance), .slot, .unit,
      .beat_valid, .beat_ready, .beat, .beat_stride,
      .in_valid(planned_valid), .in_ready(planned_ready), .in(planned),
      .out_valid(aligned_valid), .out(aligned)
  );
  yolo_box_filter #(.BUS_BITS(BUS_BITS)) filter (
      .clk, .rst, .advance(align_advance), .slot, .filters, .cutoffs,
      .in_valid(aligned_valid), .in(aligned), .out_valid(filtered_valid), .out(filtered)
  );

  assign {cutoffs_read, cutoffs_class} = {align_advance, aligned.step.at.class_id};

  if (COMPACT) begin : g_no_planes
    assign {align_advance, thinned_valid, thinned} = {front_advance, filtered_valid, filtered};
  end else begin : g_planes
    logic retained_valid, retained_ready;
    retained_t retained;

    yolo_box_retain #(.BUS_BITS(BUS_BITS)) retain (
        .clk, .rst, .advance(retained_ready), .slot,
        .in_valid(filtered_valid), .in_ready(align_advance), .in(filtered),
        .out_valid(retained_valid), .out(retained)
    );
    yolo_box_thin #(.BUS_BITS(BUS_BITS)) thin (
        .clk, .rst, .advance(front_advance), .slot,
        .in_valid(retained_valid), .in_ready(retained_ready), .in(retained),
        .out_valid(thinned_valid), .out(thinned)
    );
  end

  yolo_box_weigh weigh (
      .clk, .rst, .advance(front_advance), .slot,
      .in_valid(thinned_valid), .in(thinned), .out_valid(weighed_valid), .out(weighed)
  );
  yolo_box_choose #(.BUS_BITS(BUS_BITS)) choose (
      .clk, .advance(front_advance), .slot,
      .early_valid(thinned_valid), .early(thinned), .in(weighed), .out(chosen)
  );
  yolo_box_sift #(.BUS_BITS(BUS_BITS), .COMPACT(COMPACT)) sift (
      .clk, .rst, .advance(front_advance), .slot,
      .in_valid(weighed_valid), .in(chosen), .out_valid(sifted_valid), .out(sifted)
  );

  logic queued_valid, queued_ready, issued_valid, recalled_valid, filled_valid;
  logic activated_valid, cornered_valid, whole_valid, gather_advance;
  sifted_t queued;
  issued_t issued;
  recalled_t recalled, work;
  filled_t filled;
  activated_t activated;
  cornered_t cornered, whole;

  assign anchor_read = gather_advance;

  // Candidates come in clusters. The FIFO lets the bus run on while their records are made.
  yb_fifo #(.WIDTH($bits(sifted_t)), .DEPTH(QUEUE_DEPTH)) queue (
      .clk, .rst, .in_valid(sifted_valid), .in_ready(front_advance), .in(sifted),
      .out_valid(queued_valid), .out_ready(queued_ready), .out(queued), .stride(1)
  );
  yolo_box_issue #(.BUS_BITS(BUS_BITS)) issue (
      .clk, .rst, .advance(gather_advance), .slot,
      .in_valid(queued_valid), .in_ready(queued_ready), .in(queued),
      .out_valid(issued_valid), .out(issued)
  );
  yolo_box_recall #(.BUS_BITS(BUS_BITS), .COMPACT(COMPACT)) recall (
      .clk, .rst, .advance(gather_advance), .slot, .anchor_index,
      .in_valid(issued_valid), .in(issued), .out_valid(recalled_valid), .out(recalled)
  );

  // The compact kernel works on two lanes at a time, and then joins the two parts of each op.
  localparam int WORK_BITS = COMPACT ? 64 : BUS_BITS;

  if (WORK_BITS < BUS_BITS) begin : g_two_parts
    logic [1:0][31:0] first_part_q;

    yolo_box_halve halve (
        .clk, .rst, .advance,
        .in_valid(recalled_valid), .in_ready(gather_advance), .in(recalled), .out(work)
    );

    always_ff @(posedge clk) if (advance) first_part_q <= cornered.words[1:0];

    wire unused = &{1'b0, cornered.words[3:2]};

    assign whole_valid = cornered_valid && cornered.op.part;
    assign whole = '{op: cornered.op, words: {cornered.words[1:0], first_part_q}};
  end else begin : g_one_part
    assign {gather_advance, work} = {advance, recalled};
    assign {whole_valid, whole} = {cornered_valid, cornered};
  end

  yolo_box_fill #(.BUS_BITS(WORK_BITS)) fill (
      .clk, .rst, .advance, .slot, .anchor,
      .in_valid(recalled_valid), .in(work), .out_valid(filled_valid), .out(filled)
  );
  yolo_box_activate #(.BUS_BITS(WORK_BITS), .COMPACT(COMPACT)) activate (
      .clk, .rst, .advance, .slot,
      .in_valid(filled_valid), .in(filled), .out_valid(activated_valid), .out(activated)
  );
  yolo_box_corner #(.BUS_BITS(WORK_BITS)) corner (
      .clk, .rst, .advance, .slot, .image_index, .image_size,
      .in_valid(activated_valid), .in(activated), .out_valid(cornered_valid), .out(cornered)
  );
  yolo_box_assemble #(.BUS_BITS(BUS_BITS)) assemble (
      .clk, .rst, .advance, .slot, .head,
      .in_valid(whole_valid), .in(whole), .out_valid, .out
  );
endmodule

`default_nettype wire
