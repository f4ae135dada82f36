// OpenCV's bilinear resize between two AXI-Streams: the twin of hls/resize/resize.cpp, with the ports and
// the register map that Vitis HLS gives that. docs/resize.md has the contract.
//
//                load    route
//                 |        |
//   src - intake -+----- buffer - blend - recolour - pack - dst
//                          |
//                         plan
//
// The input side takes a beat a clock and stops when a ring of `buffer` is full. The output side
// gives a pixel a clock and stops when a row has not arrived, or when dst does.
`default_nettype none

module resize
  import resize_interface_pkg::*, resize_pkg::*;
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

  if (BUS_BITS != 64 && BUS_BITS != 128) begin : g_check
    $error("BUS_BITS must be 64 or 128");
  end

  wire clk = ap_clk;
  wire rst = !ap_rst_n;

  // Control.
  logic start, done, clear, finished, closed, too_short, too_long;
  logic [31:0] load, source_bytes, row_bytes, source_rows, target_cols, target_rows;
  logic [31:0] channels, options, col_start, col_step, col_rests, row_start, row_step, row_rests;
  logic [31:0] whole, write_data;
  logic [3:0] write_bytes;
  logic [ADDRESS_BITS-3:0] write_word;
  job_t job;

  wire unused = &{1'b0, src_TSTRB, write_bytes, write_word, write_data};

  yb_control #(
      .ADDRESS_BITS(ADDRESS_BITS),
      .ARGUMENTS(15),
      .OFFSETS({
        LOAD_OFFSET, SOURCE_BYTES_OFFSET, ROW_BYTES_OFFSET, SOURCE_ROWS_OFFSET,
        TARGET_COLS_OFFSET, TARGET_ROWS_OFFSET, CHANNELS_OFFSET, OPTIONS_OFFSET,
        COL_START_OFFSET, COL_STEP_OFFSET, COL_RESTS_OFFSET,
        ROW_START_OFFSET, ROW_STEP_OFFSET, ROW_RESTS_OFFSET, WHOLE_OFFSET
      })
  ) control (
      .arguments({
        load, source_bytes, row_bytes, source_rows, target_cols, target_rows, channels, options,
        col_start, col_step, col_rests, row_start, row_step, row_rests, whole
      }),
      .*
  );
  resize_sequence #(BUS_BITS) sequencer (.*);

  // The input side.
  logic src_valid, src_ready, src_last, beat_valid, load_ready, routed_valid, room;
  logic [BYTES-1:0] src_keep;
  logic [BUS_BITS-1:0] beat;
  logic [1:0] rings;
  logic level_write;
  logic [7:0] level_index;
  logic [31:0] level_word;

  wire pixels_valid = beat_valid && job.has_pixels;

  yb_skid #(BUS_BITS + BYTES + 1) src (
      .in_valid(src_TVALID),
      .in_ready(src_TREADY),
      .in({src_TDATA, src_TKEEP, src_TLAST}),
      .out_valid(src_valid),
      .out_ready(src_ready),
      .out({beat, src_keep, src_last}),
      .*
  );
  resize_intake #(BUS_BITS) intake (
      .length(job.source_bytes),
      .in_valid(src_valid),
      .in_ready(src_ready),
      .in_keep(src_keep),
      .in_last(src_last),
      .valid(beat_valid),
      .ready(job.has_pixels ? routed_valid && room : load_ready || !job.loads),
      .*
  );
  resize_load #(BUS_BITS) loader (
      .in_valid(beat_valid && job.loads),
      .in_ready(load_ready),
      .in_beat (beat),
      .*
  );
  resize_route #(BUS_BITS) route (
      .valid(routed_valid),
      .ready(pixels_valid && room),
      .*
  );

  // The output side.
  logic advance, planned_valid, planned_ready, fetched_valid, blended_valid, blended_last;
  logic coloured_valid, coloured_last, dst_valid, dst_last;
  step_t planned_step;
  mix_t fetched_mix;
  logic [1:0][63:0] fetched_windows;
  pixel_t blended_pixel, coloured_pixel;
  logic [BUS_BITS-1:0] dst_beat;

  resize_plan #(BUS_BITS) plan (
      .advance(planned_ready),
      .valid(planned_valid),
      .step(planned_step),
      .*
  );
  resize_buffer #(BUS_BITS) buffer (
      .beat_valid(pixels_valid && routed_valid),
      .in_valid(planned_valid),
      .in_ready(planned_ready),
      .in_step(planned_step),
      .valid(fetched_valid),
      .mix(fetched_mix),
      .windows(fetched_windows),
      .*
  );
  resize_blend blend (
      .channels(job.channels),
      .in_valid(fetched_valid),
      .in_mix(fetched_mix),
      .in_windows(fetched_windows),
      .valid(blended_valid),
      .last(blended_last),
      .pixel(blended_pixel),
      .*
  );
  resize_recolour recolour (
      .swap(job.swap),
      .map(job.map),
      .in_valid(blended_valid),
      .in_last(blended_last),
      .in_pixel(blended_pixel),
      .valid(coloured_valid),
      .last(coloured_last),
      .pixel(coloured_pixel),
      .*
  );
  resize_pack #(BUS_BITS) pack (
      .has_pixels(job.has_pixels),
      .channels(job.channels),
      .in_valid(coloured_valid),
      .in_last(coloured_last),
      .in_pixel(coloured_pixel),
      .valid(dst_valid),
      .beat(dst_beat),
      .last(dst_last),
      .*
  );
  yb_skid #(BUS_BITS + 1) dst (
      .in_valid(dst_valid),
      .in_ready(advance),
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
