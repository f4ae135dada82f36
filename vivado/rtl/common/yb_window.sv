// An array argument: a RAM that AXI-Lite writes at OFFSET and the kernel reads.
`default_nettype none

module yb_window #(
    parameter int ADDRESS_BITS = 12,
    parameter int OFFSET = 0,  // aligned to the window's size
    parameter int WORDS = 2
) (
    input  wire                      clk,
    input  wire  [              3:0] write_bytes,
    input  wire  [ ADDRESS_BITS-3:0] write_word,
    input  wire  [             31:0] write_data,
    input  wire                      read,
    input  wire  [$clog2(WORDS)-1:0] read_index,
    output logic [             31:0] read_data
);
  localparam int INDEX_BITS = $clog2(WORDS);

  wire hit = int'(write_word) >> INDEX_BITS == OFFSET / 4 / WORDS;

  yb_ram #(.DEPTH(WORDS), .LANES(4), .LANE_BITS(8)) ram (
      .clk,
      .write(hit ? write_bytes : '0),
      .write_index(write_word[INDEX_BITS-1:0]),
      .write_data,
      .read,
      .read_index,
      .read_data
  );
endmodule

`default_nettype wire
