# Digilent PYNQ-Z1, which has the PYNQ-Z2's chip and memory
source [file dirname [info script]]/pynq-z2.tcl
