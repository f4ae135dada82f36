// A short array argument that AXI-Lite writes at OFFSET. The kernel reads all its words at once.
`default_nettype none

module yb_registers #(
    parameter int ADDRESS_BITS = 12,
    parameter int OFFSET = 0,
    parameter int WORDS = 2
) (
    input  wire                         clk,
    input  wire  [                 3:0] write_bytes,
    input  wire  [    ADDRESS_BITS-3:0] write_word,
    input  wire  [                31:0] write_data,
    output logic [WORDS-1:0][3:0][ 7:0] words
);
  // The address is steady from a clock before the write.
  logic [WORDS-1:0] addressed_q;

  always_ff @(posedge clk) begin
    for (int i = 0; i < WORDS; i++) begin
      addressed_q[i] <= int'(write_word) == OFFSET / 4 + i;
      for (int b = 0; b < 4; b++) begin
        if (write_bytes[b] && addressed_q[i]) words[i][b] <= write_data[8*b+:8];
      end
    end
  end
endmodule

`default_nettype wire
