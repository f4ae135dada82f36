"""Graphs of ops, with the rules of OpenVX: described once, verified, then run for each frame."""
