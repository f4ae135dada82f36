// Runs a job: takes the registers, then lets the stages go until the trailer has been sent.
// `job` is steady from the last clock of `clear` until `finished`.
`default_nettype none

module resize_sequence
  import resize_interface_pkg::*, resize_pkg::*;
#(
    parameter int BUS_BITS = 128
) (
    input wire clk,
    input wire rst,

    input  wire  start,
    output logic done,

    input wire [31:0] load,
    input wire [31:0] source_bytes,
    input wire [31:0] row_bytes,
    input wire [31:0] source_rows,
    input wire [31:0] target_cols,
    input wire [31:0] target_rows,
    input wire [31:0] channels,
    input wire [31:0] options,
    input wire [31:0] col_start,
    input wire [31:0] col_step,
    input wire [31:0] col_rests,
    input wire [31:0] row_start,
    input wire [31:0] row_step,
    input wire [31:0] row_rests,
    input wire [31:0] whole,

    output job_t job,
    output logic clear,    // holds every stage at its start
    input  wire  finished
);
  logic busy_q, running_q;

  wire unused = &{
    1'b0, source_bytes, row_bytes, source_rows, target_cols, target_rows, channels,
    col_start, col_step, col_rests, row_start, row_step, row_rests, whole
  };
  wire loads = (load & LOAD_LEVELS) != 0;
  wire index_t last_col = index_t'(target_cols) - 1'b1;

  function automatic walk_t walk_of(position_t first, position_t step, rests_t rests, whole_t side);
    rest_t room = {side.last, 1'b1} - rests.step;
    return '{start: first, step: step, rests: rests, room: room, whole: side};
  endfunction

  assign clear = rst || !running_q;

  always_ff @(posedge clk) begin
    if (!busy_q) begin
      job <= '{
          loads: loads,
          source_bytes: bytes_t'(source_bytes),
          row_bytes: row_bytes[14:0],
          narrow: row_bytes[14:0] < 15'(BUS_BITS / 8),
          last_offset: row_bytes[13:0] - 14'(channels[2:0]),
          last_source_row: index_t'(source_rows) - 1'b1,
          last_col: last_col,
          last_row: index_t'(target_rows) - 1'b1,
          has_pixels: !loads && target_rows[$bits(index_t):0] != '0,
          channels: channels[2:0],
          swap: (options & OPTION_SWAP) != 0,
          map: (options & OPTION_MAP) != 0,
          across: walk_of(
              position_t'(col_start), position_t'(col_step), rests_t'(col_rests),
              '{origin: '0, last: last_col}
          ),
          down: walk_of(
              position_t'(row_start), position_t'(row_step), rests_t'(row_rests), whole_t'(whole)
          )
      };
    end
    busy_q <= (busy_q || start) && !finished;
    running_q <= busy_q && !finished;
    done <= finished;
    if (rst) {busy_q, running_q, done} <= '0;
  end
endmodule

`default_nettype wire
