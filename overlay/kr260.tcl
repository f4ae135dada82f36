# AMD Kria KR260, which carries the KV260's module
source [file dirname [info script]]/kv260.tcl
