# Avnet Ultra96-V2
set part xczu3eg-sbva484-1-i
set processing_system zynq_ultra_ps_e
set bus_bits 128
set clock_mhz 200
set max_clock_mhz 333
set dma_length_bits 26
set cma_mib 128
# 75 % of the peak rate of 32-bit LPDDR4 at 1,066 MT/s
set ddr_mb_per_s 3198
