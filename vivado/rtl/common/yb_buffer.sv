// A register slice for wide items. It is a FIFO and a plain register, which take little more than
// half the LUTs of yb_skid, and one clock more. A stalled item stays valid and unchanged.
`default_nettype none

module yb_buffer #(
    parameter int WIDTH = 1
) (
    input  wire              clk,
    input  wire              rst,
    input  wire              in_valid,
    output logic             in_ready,
    input  wire  [WIDTH-1:0] in,
    output logic             out_valid,
    input  wire              out_ready,
    output logic [WIDTH-1:0] out
);
  logic oldest_valid;
  logic [WIDTH-1:0] oldest;

  wire advance = out_ready || !out_valid;

  yb_fifo #(.WIDTH(WIDTH), .DEPTH(4)) waiting (
      .clk, .rst, .in_valid, .in_ready, .in,
      .out_valid(oldest_valid), .out_ready(advance), .out(oldest), .stride(1)
  );
  yb_pipe #(.WIDTH(WIDTH), .STEPS(1)) offered (
      .clk, .rst, .advance, .in_valid(oldest_valid), .in(oldest), .out_valid, .out
  );
endmodule

`default_nettype wire
