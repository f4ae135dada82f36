// Sends each dense op as a beat, or a record for each score above the threshold. A trailer ends the
// job on `finish`, and also each packet that reaches `packet_records`, unless that is 0.
`default_nettype none

module yolo_box_emit
  import yb_interface_pkg::*, yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter  int BUS_BITS = 128,
    localparam int LANES = BUS_BITS / 32
) (
    input  wire        clk,
    input  wire        rst,
    output logic       advance,
    input  wire slot_t slot,

    input  wire                    job_start,
    input  wire  [           31:0] packet_records,
    input  wire  [$clog2(SLOTS):0] head,
    output logic                   head_done,
    input  wire                    finish,
    output logic                   finished,
    input  wire                    too_short,
    input  wire                    too_long,

    input wire                   in_valid,
    input wire op_t              in_op,
    input wire [LANES-1:0][31:0] in_words,

    output logic                beat_valid,
    input  wire                 beat_ready,
    output logic [BUS_BITS-1:0] beat,
    output logic                beat_last
);
  // Steps 1 and 2: the verdict on a record's score, which holds for the box that follows it.
  logic valid, passes_q;
  op_t op;
  logic [BUS_BITS-1:0] words;
  logic [31:0] picked_q, score_q;
  logic is_score_q;

  wire unused = &{1'b0, slot, op.live, op.lane};

  yb_pipe #($bits(op_t) + BUS_BITS, 2) past (
      .in({in_op, in_words}),
      .out_valid(valid),
      .out({op, words}),
      .*
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      picked_q <= in_words[in_op.lane[$clog2(LANES)-1:0]];
      is_score_q <= in_op.kind == SCORES;

      score_q <= picked_q;
      if (is_score_q) passes_q <= signed'(picked_q) > slot.score_threshold && picked_q != FLOAT_NAN;
    end
  end

  logic trailing_q, more_q, trailer_part_q, fills_q;
  logic [31:0] records_q, last_record_q;
  record_head_t record;
  trailer_t trailer;

  assign record = '{
          score: score_q,
          class_id: 16'(op.class_id),
          cell_id: op.cell_id,
          anchor: 16'(op.anchor),
          image: 16'(op.image),
          head: 32'(head)
      };
  assign trailer = '{
          magic: 16'(MAGIC),
          kernel: 8'(KERNEL_YOLO_BOX),
          version: 8'(INTERFACE_VERSION),
          status: 16'(more_q ? STATUS_MORE
                             : (too_short ? STATUS_SHORT : 0) | (too_long ? STATUS_LONG : 0)),
          bus_bytes: 16'(BUS_BITS / 8),
          capacity: PLANE_CELLS,
          count: records_q
      };

  // The beat of 16 bytes that `part` names: all of them, on a 128-bit bus.
  function automatic logic [BUS_BITS-1:0] part_of(logic [127:0] bits, logic part);
    return BUS_BITS'(LANES == 2 && part ? bits >> 64 : bits);
  endfunction

  wire sends = valid && op.kind != LAST_OP && (passes_q || !slot.sparse);
  wire record_ends = sends && slot.sparse && op.kind == BOX && (LANES == 4 || op.part);

  assign advance = beat_ready && !trailing_q;
  assign beat_valid = sends || trailing_q;
  assign beat_last = trailing_q && (LANES == 4 || trailer_part_q);
  assign beat = trailing_q ? part_of(trailer, trailer_part_q)
      : slot.sparse && op.kind == SCORES ? part_of(record, op.part) : words;

  always_ff @(posedge clk) begin
    head_done <= advance && valid && op.kind == LAST_OP;
    finished <= beat_ready && beat_last && !more_q;
    fills_q <= records_q == last_record_q;  // a record takes two clocks or more
    if (job_start) last_record_q <= packet_records - 1'b1;

    if (advance && record_ends) begin
      records_q <= records_q + 1'b1;
      {trailing_q, more_q} <= {2{fills_q}};
    end
    if (trailing_q && beat_ready) trailer_part_q <= !beat_last;
    if (beat_last && beat_ready) {trailing_q, more_q, records_q} <= '0;
    if (finish) trailing_q <= 1'b1;

    if (rst) {head_done, finished, trailing_q, more_q, trailer_part_q, records_q} <= '0;
  end
endmodule

`default_nettype wire
