// A short FIFO in distributed RAM. `in_ready` and `out_valid` come from registers.
// A pop removes `stride` items. If that is above 1, the FIFO must hold more than that many.
`default_nettype none

module yb_fifo #(
    parameter int WIDTH = 1,
    parameter int DEPTH = 32  // a power of two
) (
    input  wire                      clk,
    input  wire                      rst,
    input  wire                      in_valid,
    output logic                     in_ready,
    input  wire  [        WIDTH-1:0] in,
    output logic                     out_valid,
    input  wire                      out_ready,
    output logic [        WIDTH-1:0] out,
    input  wire  [$clog2(DEPTH)-1:0] stride
);
  typedef logic [$clog2(DEPTH)-1:0] index_t;

  (* ram_style = "distributed" *) logic [WIDTH-1:0] items[DEPTH];
  index_t write_q, read_q, count_q;  // the count of a full FIFO wraps to 0

  wire push = in_valid && in_ready;
  wire pop = out_valid && out_ready;

  index_t more, fewer, exchanged;

  assign more = count_q + 1'b1;
  assign fewer = count_q - stride;
  assign exchanged = count_q - (stride - 1'b1);
  assign out = items[read_q];

  always_ff @(posedge clk) if (push) items[write_q] <= in;

  always_ff @(posedge clk) begin
    if (push) write_q <= write_q + 1'b1;
    if (pop) read_q <= read_q + stride;
    if (push || pop) count_q <= !pop ? more : push ? exchanged : fewer;
    if (push != pop) begin
      in_ready  <= pop || count_q != '1;
      out_valid <= push || count_q != 1;
    end
    if (rst) begin
      write_q   <= '0;
      read_q    <= '0;
      count_q   <= '0;
      in_ready  <= 1'b1;
      out_valid <= 1'b0;
    end
  end

`ifndef SYNTHESIS
  stalled_input_holds :
  assert property (@(posedge clk) disable iff (rst)
      in_valid && !in_ready |=> in_valid && $stable(in));
  a_long_stride_leaves_an_item :
  assert property (@(posedge clk) disable iff (rst)
      pop && stride != 1 |-> stride != '0 && (count_q > stride || !in_ready));
`endif
endmodule

`default_nettype wire
