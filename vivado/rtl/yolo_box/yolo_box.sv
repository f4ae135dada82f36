// Paddle's yolo_box between two AXI-Streams: the twin of hls/yolo_box/yolo_box.cpp, with the ports and the
// register map that Vitis HLS gives that. docs/hardware.md has the contract.
//
//   src - align - weigh - sift - FIFO - gather - activate - corner - emit - dst
//           |
//          plan
//
// Each half moves as one pipeline. The front takes a beat a clock and stops when the FIFO is full;
// the back gives a beat a clock and stops when dst does.
`default_nettype none

module yolo_box
  import yolo_box_interface_pkg::*, yolo_box_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input  wire  ap_clk,
    input  wire  ap_rst_n,
    // verilator lint_off SYMRSVDWORD
    output logic interrupt,  // Vitis's name for it
    // verilator lint_on SYMRSVDWORD

    input  wire  [  BUS_BITS-1:0] src_TDATA,
    input  wire                   src_TVALID,
    output logic                  src_TREADY,
    input  wire  [BUS_BITS/8-1:0] src_TKEEP,
    input  wire  [BUS_BITS/8-1:0] src_TSTRB,
    input  wire                   src_TLAST,

    output logic [  BUS_BITS-1:0] dst_TDATA,
    output logic                  dst_TVALID,
    input  wire                   dst_TREADY,
    output logic [BUS_BITS/8-1:0] dst_TKEEP,
    output logic [BUS_BITS/8-1:0] dst_TSTRB,
    output logic                  dst_TLAST,

    input  wire  [ADDRESS_BITS-1:0] s_axi_control_AWADDR,
    input  wire                     s_axi_control_AWVALID,
    output logic                    s_axi_control_AWREADY,
    input  wire  [            31:0] s_axi_control_WDATA,
    input  wire  [             3:0] s_axi_control_WSTRB,
    input  wire                     s_axi_control_WVALID,
    output logic                    s_axi_control_WREADY,
    output logic [             1:0] s_axi_control_BRESP,
    output logic                    s_axi_control_BVALID,
    input  wire                     s_axi_control_BREADY,
    input  wire  [ADDRESS_BITS-1:0] s_axi_control_ARADDR,
    input  wire                     s_axi_control_ARVALID,
    output logic                    s_axi_control_ARREADY,
    output logic [            31:0] s_axi_control_RDATA,
    output logic [             1:0] s_axi_control_RRESP,
    output logic                    s_axi_control_RVALID,
    input  wire                     s_axi_control_RREADY
);
  localparam int BYTES = BUS_BITS / 8;
  localparam int LANES = BUS_BITS / 32;

  if (BUS_BITS != 64 && BUS_BITS != 128) begin : g_check
    $error("BUS_BITS must be 64 or 128");
  end

  wire clk = ap_clk;
  wire rst = !ap_rst_n;

  // Control and settings.
  logic start, done, head_start, head_done, close, closed, finish, finished;
  logic too_short, too_long, front_advance, back_advance;
  logic [31:0] first_slot, slot_count, packet_records, write_data, slot_word, image_size;
  logic [1:0][31:0] anchor_words;
  logic [3:0] write_bytes;
  logic [ADDRESS_BITS-3:0] write_word;
  logic [$clog2(SLOTS*SLOT_WORDS)-1:0] word_index;
  logic [$clog2(SLOTS)-1:0] slot_index;
  logic [$clog2(SLOTS):0] head;
  logic [5:0] anchor_index;
  logic [7:0] image_index;
  slot_t slot;

  wire unused = &{1'b0, src_TSTRB, first_slot, slot_count, anchor_words};

  yb_control #(
      .ADDRESS_BITS(ADDRESS_BITS),
      .ARGUMENTS(3),
      .OFFSETS({PACKET_RECORDS_OFFSET, SLOT_COUNT_OFFSET, FIRST_SLOT_OFFSET})
  ) control (
      .arguments({packet_records, slot_count, first_slot}),
      .*
  );
  yb_window #(ADDRESS_BITS, SLOTS_OFFSET, SLOTS * SLOT_WORDS) slots (
      .read(1'b1),
      .read_index(word_index),
      .read_data(slot_word),
      .*
  );
  yb_window #(ADDRESS_BITS, IMAGE_SIZES_OFFSET, JOB_IMAGES) image_sizes (
      .read(back_advance),
      .read_index(image_index),
      .read_data(image_size),
      .*
  );
  for (genvar y = 0; y < 2; y++) begin : g_anchors
    localparam int OFFSET = y == 0 ? ANCHORS_X_OFFSET : ANCHORS_Y_OFFSET;
    yb_window #(ADDRESS_BITS, OFFSET, SLOTS * SLOT_ANCHORS) anchors (
        .read(back_advance),
        .read_index({slot_index, anchor_index}),
        .read_data(anchor_words[y]),
        .*
    );
  end
  yolo_box_sequence sequencer (
      .first_slot(first_slot[$clog2(SLOTS)-1:0]),
      .slot_count(slot_count[$clog2(SLOTS):0]),
      .word(slot_word),
      .*
  );

  // The front half.
  logic src_valid, src_ready, src_last;
  logic [BYTES-1:0] src_keep, sifted_mask;
  logic planned_valid, planned_ready, aligned_valid, weighed_valid, sifted_valid;
  step_t planned_step, aligned_step, weighed_step, sifted_step;
  logic [4:0] planned_count, aligned_count, weighed_count;
  logic [6:0] sifted_ops;
  logic [39:0] aligned_lead;
  logic [31:0] weighed_fields, sifted_fields;
  logic [BUS_BITS-1:0] src_beat, aligned_data, weighed_data, sifted_data;
  confidence_t weighed_confidence, sifted_confidence;
  cutoff_t weighed_cutoff;

  yb_skid #(BUS_BITS + BYTES + 1) src (
      .in_valid(src_TVALID),
      .in_ready(src_TREADY),
      .in({src_TDATA, src_TKEEP, src_TLAST}),
      .out_valid(src_valid),
      .out_ready(src_ready),
      .out({src_beat, src_keep, src_last}),
      .*
  );
  yolo_box_plan #(BUS_BITS) plan (
      .out_valid(planned_valid),
      .out_ready(planned_ready),
      .out_step(planned_step),
      .out_count(planned_count),
      .*
  );
  yolo_box_align #(BUS_BITS) align (
      .beat_valid(src_valid),
      .beat_ready(src_ready),
      .beat(src_beat),
      .beat_keep(src_keep),
      .beat_last(src_last),
      .job_start(start),
      .in_valid(planned_valid),
      .in_ready(planned_ready),
      .in_step(planned_step),
      .in_count(planned_count),
      .advance(front_advance),
      .valid(aligned_valid),
      .step(aligned_step),
      .count(aligned_count),
      .lead(aligned_lead),
      .data(aligned_data),
      .*
  );
  yolo_box_weigh #(BUS_BITS) weigh (
      .advance(front_advance),
      .in_valid(aligned_valid),
      .in_step(aligned_step),
      .in_count(aligned_count),
      .in_lead(aligned_lead),
      .in_data(aligned_data),
      .valid(weighed_valid),
      .step(weighed_step),
      .count(weighed_count),
      .fields(weighed_fields),
      .data(weighed_data),
      .confidence(weighed_confidence),
      .cutoff(weighed_cutoff),
      .*
  );
  yolo_box_sift #(BUS_BITS) sift (
      .advance(front_advance),
      .in_valid(weighed_valid),
      .in_step(weighed_step),
      .in_count(weighed_count),
      .in_fields(weighed_fields),
      .in_data(weighed_data),
      .in_confidence(weighed_confidence),
      .in_cutoff(weighed_cutoff),
      .valid(sifted_valid),
      .step(sifted_step),
      .mask(sifted_mask),
      .ops(sifted_ops),
      .fields(sifted_fields),
      .data(sifted_data),
      .confidence(sifted_confidence),
      .*
  );

  // Survivors come in clusters. The FIFO lets the bus run on while their records are made.
  logic queued_valid, queued_ready;
  step_t queued_step;
  logic [BYTES-1:0] queued_mask;
  logic [6:0] queued_ops;
  logic [31:0] queued_fields;
  logic [BUS_BITS-1:0] queued_data;
  confidence_t queued_confidence;

  yb_fifo #($bits(step_t) + BYTES + 7 + 32 + BUS_BITS + $bits(confidence_t), QUEUE_DEPTH) queue (
      .in_valid(sifted_valid),
      .in_ready(front_advance),
      .in({sifted_step, sifted_mask, sifted_ops, sifted_fields, sifted_data, sifted_confidence}),
      .out_valid(queued_valid),
      .out_ready(queued_ready),
      .out({queued_step, queued_mask, queued_ops, queued_fields, queued_data, queued_confidence}),
      .*
  );

  // The back half.
  logic gathered_valid, activated_valid, cornered_valid, dst_valid, dst_ready, dst_last;
  op_t gathered_op, activated_op, cornered_op;
  logic [BUS_BITS-1:0] gathered_raw, cornered_words, dst_beat;
  log_t [LANES-1:0] gathered_addend;
  logic [LANES-1:0] gathered_nan;
  power_t [LANES-1:0] activated_power;

  yolo_box_gather #(BUS_BITS) gather (
      .advance(back_advance),
      .in_valid(queued_valid),
      .in_ready(queued_ready),
      .in_step(queued_step),
      .in_mask(queued_mask),
      .in_ops(queued_ops),
      .in_fields(queued_fields),
      .in_data(queued_data),
      .in_confidence(queued_confidence),
      .anchor({log_t'(anchor_words[1]), log_t'(anchor_words[0])}),
      .valid(gathered_valid),
      .op(gathered_op),
      .raw(gathered_raw),
      .addend(gathered_addend),
      .nan(gathered_nan),
      .*
  );
  yolo_box_activate #(BUS_BITS) activate (
      .advance(back_advance),
      .in_valid(gathered_valid),
      .in_op(gathered_op),
      .in_raw(gathered_raw),
      .in_addend(gathered_addend),
      .in_nan(gathered_nan),
      .valid(activated_valid),
      .op(activated_op),
      .power(activated_power),
      .*
  );
  yolo_box_corner #(BUS_BITS) corner (
      .advance(back_advance),
      .in_valid(activated_valid),
      .in_op(activated_op),
      .in_power(activated_power),
      .valid(cornered_valid),
      .op(cornered_op),
      .words(cornered_words),
      .*
  );
  yolo_box_emit #(BUS_BITS) emit (
      .advance(back_advance),
      .job_start(start),
      .in_valid(cornered_valid),
      .in_op(cornered_op),
      .in_words(cornered_words),
      .beat_valid(dst_valid),
      .beat_ready(dst_ready),
      .beat(dst_beat),
      .beat_last(dst_last),
      .*
  );
  yb_skid #(BUS_BITS + 1) dst (
      .in_valid(dst_valid),
      .in_ready(dst_ready),
      .in({dst_beat, dst_last}),
      .out_valid(dst_TVALID),
      .out_ready(dst_TREADY),
      .out({dst_TDATA, dst_TLAST}),
      .*
  );

  assign dst_TKEEP = '1;
  assign dst_TSTRB = '1;
endmodule

`default_nettype wire
