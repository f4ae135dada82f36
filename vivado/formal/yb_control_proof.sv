// The AXI-Lite rules of yb_control, which is every kernel's control port, for any behaviour of the
// master and of the kernel.
module yb_control_proof (
    input wire        clk,
    input wire        reset,
    input wire [ 5:0] s_axi_control_AWADDR,
    input wire        s_axi_control_AWVALID,
    input wire [31:0] s_axi_control_WDATA,
    input wire [ 3:0] s_axi_control_WSTRB,
    input wire        s_axi_control_WVALID,
    input wire        s_axi_control_BREADY,
    input wire [ 5:0] s_axi_control_ARADDR,
    input wire        s_axi_control_ARVALID,
    input wire        s_axi_control_RREADY,
    input wire        done
);
  logic s_axi_control_AWREADY, s_axi_control_WREADY, s_axi_control_BVALID;
  logic s_axi_control_ARREADY, s_axi_control_RVALID, interrupt, start;
  logic [1:0] s_axi_control_BRESP, s_axi_control_RRESP;
  logic [31:0] s_axi_control_RDATA, arguments, write_data, last_read_data;
  logic [3:0] write_bytes, write_word;

  logic begun = 1'b0, was_reset, b_stalled, r_stalled, just_asked;
  logic [1:0] addresses, data, reads;  // taken, and not yet answered

  wire rst = reset || !begun;
  wire aw = s_axi_control_AWVALID && s_axi_control_AWREADY;
  wire w = s_axi_control_WVALID && s_axi_control_WREADY;
  wire b = s_axi_control_BVALID && s_axi_control_BREADY;
  wire ar = s_axi_control_ARVALID && s_axi_control_ARREADY;
  wire r = s_axi_control_RVALID && s_axi_control_RREADY;

  yb_control #(6, 1, 32'h20) dut (.*);

  always_ff @(posedge clk) begin
    begun <= 1'b1;
    was_reset <= rst;
    b_stalled <= !rst && s_axi_control_BVALID && !b;
    r_stalled <= !rst && s_axi_control_RVALID && !r;
    just_asked <= !rst && ar;
    last_read_data <= s_axi_control_RDATA;
    addresses <= rst ? '0 : addresses + 2'(aw) - 2'(b);
    data <= rst ? '0 : data + 2'(w) - 2'(b);
    reads <= rst ? '0 : reads + 2'(ar) - 2'(r);
  end

  always_comb begin
    if (begun) begin
      if (was_reset) assert (!s_axi_control_BVALID && !s_axi_control_RVALID);
      if (b_stalled) assert (s_axi_control_BVALID);
      if (r_stalled) assert (s_axi_control_RVALID && s_axi_control_RDATA == last_read_data);
      assert (s_axi_control_BRESP == '0 && s_axi_control_RRESP == '0);

      // One response a request, never before it, and at once: so the port cannot hang.
      assert (addresses <= 1 && data <= addresses && reads <= 1);
      assert (s_axi_control_AWREADY == (addresses == 0));
      assert (s_axi_control_WREADY == (addresses != data));
      assert (s_axi_control_BVALID == (data != 0));
      assert (s_axi_control_ARREADY == (reads == 0));
      assert (s_axi_control_RVALID == (reads != 0 && !just_asked));
      assert (dut.reading_q == just_asked);
    end
  end
endmodule
