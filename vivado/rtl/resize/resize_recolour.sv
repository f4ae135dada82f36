// Swaps red and blue, then looks each channel up in its table of levels, where the job says so.
`default_nettype none

module resize_recolour
  import resize_pkg::*;
(
    input wire clk,
    input wire clear,
    input wire advance,
    input wire swap,
    input wire map,

    input wire        level_write,
    input wire [ 7:0] level_index,
    input wire [31:0] level_word,

    input wire         in_valid,
    input wire         in_last,
    input wire pixel_t in_pixel,

    output logic   valid,
    output logic   last,
    output pixel_t pixel
);
  pixel_t swapped, plain_q, mapped;

  assign swapped = swap ? {in_pixel[3], in_pixel[0], in_pixel[1], in_pixel[2]} : in_pixel;

  for (genvar channel = 0; channel < 4; channel++) begin : g_channel
    yb_ram #(256, 1, 8) levels_table (
        .write(level_write),
        .write_index(level_index),
        .write_data(level_word[8*channel+:8]),
        .read(advance),
        .read_index(swapped[channel]),
        .read_data(mapped[channel]),
        .*
    );
  end
  yb_pipe #(1, 2) beside (
      .rst(clear),
      .in(in_last),
      .out_valid(valid),
      .out(last),
      .*
  );

  always_ff @(posedge clk) if (advance) {plain_q, pixel} <= {swapped, map ? mapped : plain_q};
endmodule

`default_nettype wire
