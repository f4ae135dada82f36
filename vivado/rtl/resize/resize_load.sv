// Takes the levels from a packet, one word a clock.
`default_nettype none

module resize_load #(
    parameter int BUS_BITS = 128
) (
    input wire clk,
    input wire clear,

    input  wire                 in_valid,
    output logic                in_ready,
    input  wire  [BUS_BITS-1:0] in_beat,

    output logic        level_write,
    output logic [ 7:0] level_index,
    output logic [31:0] level_word
);
  logic [7:0] index_q;

  wire [$clog2(BUS_BITS/32)-1:0] part = index_q[$clog2(BUS_BITS/32)-1:0];

  assign in_ready = part == '1;

  always_ff @(posedge clk) begin
    level_write <= in_valid;
    level_index <= index_q;
    level_word  <= in_beat[32*part+:32];
    if (in_valid) index_q <= index_q + 1'b1;
    if (clear) index_q <= '0;
  end
endmodule

`default_nettype wire
