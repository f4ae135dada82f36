// Names one output pixel a clock: its weights, and where its source pixels will lie in the rings.
// A ring holds the beats that `route` gives it, one after another, so a row starts in the beat
// after the last one of the row before, at the same byte as it did on the bus.
`default_nettype none

module resize_plan
  import resize_interface_pkg::*, resize_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire       clk,
    input wire       clear,
    input wire job_t job,

    input  wire   advance,
    output logic  valid,
    output step_t step
);
  localparam int BYTES = BUS_BITS / 8;
  localparam int SHIFT = $clog2(BYTES);

  typedef logic [$bits(cursor_t)-SHIFT-1:0] beats_t;

  wire unused = &{1'b0, job};

  // Step 0: walk the output. That it has ended is known in step 1, which then drops what follows.
  index_t next_col_q, row_q;
  position_t x, y;
  rest_t x_rest, y_rest;
  logic row_ends_q, walking_q, tap_valid_q, last_q;

  wire job_ends = tap_valid_q && last_q;
  wire one_col = job.last_col == '0;

  resize_walk across (
      .walk(job.across),
      .restart(clear || (advance && row_ends_q)),
      .position(x),
      .rest(x_rest),
      .*
  );
  resize_walk down (
      .walk(job.down),
      .restart(clear),
      .advance(advance && row_ends_q),
      .position(y),
      .rest(y_rest),
      .*
  );

  always_ff @(posedge clk) begin
    if (advance) begin
      next_col_q <= row_ends_q ? 1 : next_col_q + 1'b1;
      row_ends_q <= row_ends_q ? one_col : next_col_q == job.last_col;
      if (row_ends_q) row_q <= row_q + 1'b1;
      last_q <= row_ends_q && row_q == job.last_row;
      {walking_q, tap_valid_q} <= {2{walking_q && !job_ends}};
    end
    if (clear) begin
      {row_q, tap_valid_q} <= '0;
      next_col_q <= 1;
      {walking_q, row_ends_q} <= {job.has_pixels, one_col};
    end
  end

  // Step 1: its taps. Past an edge, both pixels of a tap are the edge's.
  index_t left_q, top_q;
  logic before_first_q, alone_q;

  wire index_t row = y[WEIGHT_BITS+:$bits(index_t)];

  always_ff @(posedge clk) begin
    if (advance) begin
      left_q <= x < 0 ? '0 : x[WEIGHT_BITS+:$bits(index_t)];
      before_first_q <= x < 0;
      top_q <= y < 0 ? '0 : row;
      alone_q <= y < 0 || row == job.last_source_row;
    end
  end

  // Steps 2 and 3: where they lie in the source.
  bytes_t product_q, needed_q;
  logic [13:0] offset_q, offset;
  logic [2:0] valid_q;  // steps 2 to 4
  logic [2:0] at_edge_q;  // steps 3 to 5
  logic odd_q, one_row_q, outside_q;

  always_ff @(posedge clk) begin
    if (advance) begin
      valid_q <= {valid_q[1:0], tap_valid_q};
      product_q <= bytes_t'(top_q) * bytes_t'(job.row_bytes);
      offset_q <= job.channels == 4 ? {left_q, 2'b0}
          : 14'(left_q) + (job.channels == 3 ? 14'({left_q, 1'b0}) : '0);
      {odd_q, one_row_q, outside_q} <= {top_q[0], alone_q, before_first_q};
      needed_q <= product_q + (bytes_t'(job.row_bytes) << !one_row_q);
      at_edge_q <= {at_edge_q[1:0], outside_q || offset_q == job.last_offset};
    end
    if (clear) valid_q <= '0;
  end

  // Steps 4 to 6: where they lie in the rings.
  logic [14:0] reach_q;
  cursor_t [1:0] row_start;
  logic [1:0][RING_BITS-1:0] address;

  always_ff @(posedge clk) reach_q <= job.row_bytes + 15'(BYTES - 1);

  yb_delay #(14, 3) beside_rings (
      .in (offset_q),
      .out(offset),
      .*
  );

  for (genvar ring = 0; ring < 2; ring++) begin : g_ring
    index_t [1:0] number_q;  // of its row among this ring's, in steps 2 and 3
    logic [15:0] start_q;  // a narrow image is shorter than 64 KiB
    logic [1:0] fresh_q;  // the pixel before it had another row
    beats_t beats_q, base_q, end_q;
    logic [1:0][15:0] phase_q;
    cursor_t row_start_q;
    logic [RING_BITS-1:0] address_q;

    wire [15:0] phase = 16'(start_q[SHIFT-1:0]);
    wire cursor_t first = {base_q, SHIFT'(0)} | cursor_t'(phase_q[1]);  // a narrow base stays 0

    always_ff @(posedge clk) begin
      if (advance) begin
        number_q <= {number_q[0], (top_q >> 1) + index_t'(ring == 0 && top_q[0])};
        start_q <= product_q[15:0] + (odd_q == 1'(ring) ? '0 : 16'(job.row_bytes));
        fresh_q <= {fresh_q[0] && !job.narrow, !valid_q[1] || number_q[0] != number_q[1]};
        beats_q <= beats_t'((phase + 16'(reach_q)) >> SHIFT);
        phase_q <= {phase_q[0], job.narrow ? start_q : phase};
        if (valid_q[2] && fresh_q[1]) {base_q, end_q} <= {end_q, end_q + beats_q};
        row_start_q <= first;
        address_q <= RING_BITS'(first) + RING_BITS'(offset);
      end
      if (clear) {base_q, end_q} <= '0;
    end

    assign {row_start[ring], address[ring]} = {row_start_q, address_q};
  end

  // Beside them, the weights. The right pixel has none at an edge.
  weight_t x_weight, y_weight;
  bytes_t needed;
  mix_t mix;

  resize_weigh weigh_across (
      .whole(job.across.whole),
      .position(x),
      .rest(x_rest),
      .weight(x_weight),
      .*
  );
  resize_weigh weigh_down (
      .whole(job.down.whole),
      .position(y),
      .rest(y_rest),
      .weight(y_weight),
      .*
  );
  yb_delay #(2 * $bits(weight_t), 1) beside_weights (
      .in ({at_edge_q[2] ? weight_t'(0) : x_weight, y_weight}),
      .out({mix.right, mix.lower}),
      .*
  );
  yb_delay #($bits(bytes_t), 3) beside_address (
      .in (needed_q),
      .out(needed),
      .*
  );
  yb_pipe #(3, 5) beside_all (
      .rst(clear),
      .in_valid(tap_valid_q),
      .in({top_q[0], top_q[0] == alone_q, last_q}),
      .out_valid(valid),
      .out({mix.upper_ring, mix.lower_ring, mix.last}),
      .*
  );

  assign step = '{needed: needed, row_start: row_start, address: address, mix: mix};
endmodule

`default_nettype wire
