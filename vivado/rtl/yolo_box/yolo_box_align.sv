// Cuts the input beats into the planned steps. `data` starts at the step's first box field or class
// logit, and `lead` is the five bytes before it, which end with its IoU or objectness logit.
//
// It also judges the packet. One that ends early is continued with stale data, and the rest of one
// that ends late is discarded on `close`, so a job always runs to its end.
`default_nettype none

module yolo_box_align
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire        clk,
    input wire        rst,
    input wire slot_t slot,

    input  wire                   beat_valid,
    output logic                  beat_ready,
    input  wire  [  BUS_BITS-1:0] beat,
    input  wire  [BUS_BITS/8-1:0] beat_keep,
    input  wire                   beat_last,

    input  wire  job_start,
    input  wire  close,
    output logic closed,
    output logic too_short,
    output logic too_long,

    input  wire         in_valid,
    output logic        in_ready,
    input  wire  step_t in_step,
    input  wire  [ 4:0] in_count,

    input  wire                  advance,
    output logic                 valid,
    output step_t                step,
    output logic  [         4:0] count,
    output logic  [        39:0] lead,
    output logic  [BUS_BITS-1:0] data
);
  localparam int BYTES = BUS_BITS / 8;
  localparam int OFFSET_BITS = $clog2(BYTES);
  localparam int HISTORY_BITS = 8 * (2 * BYTES + 4);
  localparam int WINDOW_BITS = 40 + BUS_BITS;

  wire unused = &{1'b0, slot};

  // Step 1: the bytes that a step takes.
  logic sized_q, last_q;
  logic [4:0] data_bytes_q, all_bytes_q;

  wire [4:0] data_bytes = slot.int8 ? in_count : in_count << 2;
  wire has_lead = in_step.kind == IOU || in_step.kind == OBJECTNESS;
  wire has_fields = in_step.kind == OBJECTNESS && slot.interleaved;
  wire [4:0] lead_bytes = !has_lead ? 0 : !slot.int8 ? 4 : has_fields ? 5 : 1;

  // Step 2: the beats that it needs, and where it then lies. The step waits here for them.
  logic placed_q;
  logic [1:0] wanted_q;
  logic [OFFSET_BITS-1:0] unread_q, padding_q;  // bytes of the newest beat
  logic [OFFSET_BITS:0] distance_q;  // from the step's data to the end of the history

  wire signed [6:0] balance = 7'(unread_q) - 7'(all_bytes_q);

  logic ended_q, opened_q;
  logic [BYTES-1:0] keep_q;
  logic [HISTORY_BITS-1:0] history_q;

  wire wants = placed_q && wanted_q != 0;
  wire fetch = advance && wants && (beat_valid || ended_q);
  assign in_ready = advance && (!wants || wanted_q == 1 && (beat_valid || ended_q));
  assign beat_ready = !ended_q && (advance && wants || close && opened_q);
  assign closed = ended_q || !opened_q;

  always_ff @(posedge clk) begin
    if (fetch) begin
      history_q <= {beat, history_q[HISTORY_BITS-1:BUS_BITS]};
      wanted_q  <= wanted_q - 1'b1;
    end
    if (in_ready) begin
      sized_q <= in_valid;
      last_q <= in_step.kind == LAST_STEP;
      data_bytes_q <= data_bytes;
      all_bytes_q <= data_bytes + lead_bytes;

      placed_q <= sized_q;
      wanted_q <= -2'(balance >>> OFFSET_BITS);
      distance_q <= (OFFSET_BITS + 1)'(5'(balance[OFFSET_BITS-1:0]) + data_bytes_q);
      if (sized_q) unread_q <= last_q ? '0 : balance[OFFSET_BITS-1:0];  // a head starts a beat
      if (sized_q && last_q) padding_q <= unread_q;
    end
    if (rst) {sized_q, placed_q, unread_q} <= '0;
  end

  logic [BYTES-1:0] needed_q;  // of the last beat

  always_ff @(posedge clk) begin
    needed_q <= {BYTES{1'b1}} >> padding_q;
    if (beat_valid && beat_ready) {opened_q, ended_q, keep_q} <= {1'b1, beat_last, beat_keep};
    if (fetch && ended_q) too_short <= 1'b1;
    if (close && opened_q && !too_short && !too_long) begin
      too_long  <= !ended_q || (keep_q & ~needed_q) != '0;
      too_short <= ended_q && (needed_q & ~keep_q) != '0;
    end
    if (rst || job_start) {opened_q, ended_q, too_short, too_long} <= '0;
  end

  // Steps 3 to 5: wait for the history, then shift it by whole words and by bytes.
  logic [OFFSET_BITS:0] start_q;
  logic [1:0] byte_start_q;
  logic [WINDOW_BITS+23:0] coarse_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      start_q <= ~distance_q;
      coarse_q <= (WINDOW_BITS + 24)'(history_q >> {start_q[OFFSET_BITS:2], 5'b0});
      byte_start_q <= start_q[1:0];
      {data, lead} <= WINDOW_BITS'(coarse_q >> {byte_start_q, 3'b0});
    end
  end

  logic [$bits(step_t)+4:0] placed_step;

  yb_delay #($bits(placed_step), 2) until_placed (
      .clk,
      .advance(in_ready),
      .in({in_step, in_count}),
      .out(placed_step)
  );
  yb_pipe #($bits(placed_step), 3) until_shifted (
      .in_valid(placed_q && in_ready),
      .in(placed_step),
      .out_valid(valid),
      .out({step, count}),
      .*
  );
endmodule

`default_nettype wire
