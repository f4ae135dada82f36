// Where the two sides meet. It stores a beat a clock while both rings have room, and fetches the
// source pixels of a step a clock once their rows have arrived. Neither waits for anything else.
`default_nettype none

module resize_buffer
  import resize_interface_pkg::*, resize_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire clk,
    input wire clear,

    input  wire                 beat_valid,
    output logic                room,
    input  wire  [BUS_BITS-1:0] beat,
    input  wire  [         1:0] rings,
    input  wire                 closed,      // no beat is left

    input  wire         in_valid,
    output logic        in_ready,
    input  wire  step_t in_step,

    input  wire              advance,
    output logic             valid,
    output mix_t             mix,
    output logic [1:0][63:0] windows   // by ring: the left pixel, then the right one
);
  localparam int BYTES = BUS_BITS / 8;
  localparam int FULL = RING_BYTES - 4 * BYTES;  // `room` is two clocks behind the rings

  // The step at the gate waits for its rows.
  step_t step_q;
  bytes_t arrived_q;
  logic held_q, open_q, drained_q;

  assign in_ready = !held_q || (open_q && advance);

  wire stores = beat_valid && room;
  wire fetches = held_q && open_q;
  wire new_has_rows = in_step.needed <= arrived_q;
  wire held_has_rows = step_q.needed <= arrived_q;

  always_ff @(posedge clk) begin
    if (in_ready) {held_q, step_q} <= {in_valid, in_step};
    open_q <= closed || (in_ready ? new_has_rows : held_has_rows);
    if (stores) arrived_q <= arrived_q + bytes_t'(BYTES);
    if (fetches && advance && step_q.mix.last) drained_q <= 1'b1;
    if (clear) {held_q, drained_q, arrived_q} <= '0;
  end

  logic [BUS_BITS-1:0] late_beat;
  logic [1:0] full;

  always_ff @(posedge clk) begin
    late_beat <= beat;
    room <= drained_q || full == '0;
  end

  for (genvar ring = 0; ring < 2; ring++) begin : g_ring
    cursor_t written, freed_q, used_q;

    resize_ring #(BUS_BITS) lines (
        .write  (stores && rings[ring]),
        .address(step_q.address[ring]),
        .window (windows[ring]),
        .*
    );

    // The reader of a narrow image may be ahead of the writer.
    assign full[ring] = $signed(used_q) >= $signed(cursor_t'(FULL));

    always_ff @(posedge clk) begin
      if (held_q) freed_q <= step_q.row_start[ring];
      used_q <= written - freed_q;
      if (clear) {freed_q, used_q} <= '0;
    end
  end

  yb_pipe #($bits(mix_t), 3) beside (
      .rst(clear),
      .in_valid(fetches),
      .in(step_q.mix),
      .out_valid(valid),
      .out(mix),
      .*
  );
endmodule

`default_nettype wire
