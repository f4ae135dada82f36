"""Descriptions of networks: presets, Darknet cfgs and recordings. Nothing here runs one."""
