// Sends each op of four lanes as two parts of two lanes, as a 64-bit bus has them. The compact
// kernel does this so that it needs only half of the arithmetic.
`default_nettype none

module yolo_box_halve
  import yolo_box_pkg::*;
(
    input wire clk,
    input wire rst,
    input wire advance,

    input  wire          in_valid,
    output logic         in_ready,
    input  wire filled_t in,
    output logic         out_valid,
    output filled_t      out
);
  logic part_q;

  assign in_ready = advance && (part_q || !in_valid);

  always_ff @(posedge clk) begin
    if (advance) begin
      part_q <= in_valid && !part_q;
      {out_valid, out} <= {in_valid, in};
      out.op.part <= part_q;
      if (part_q) begin
        out.op.live[1:0] <= in.op.live[3:2];
        out.raw[1:0] <= in.raw[3:2];
        out.addend[1:0] <= in.addend[3:2];
        out.nan[1:0] <= in.nan[3:2];
      end
    end
    if (rst) {part_q, out_valid} <= '0;
  end
endmodule

`default_nettype wire
