"""Plots as plain data, laid out once and written as SVG or PNG.

A general plotting library takes longer to load and draw than a small study takes to run, and its
figures are one fixed image. Here each panel stands alone, so a page can stack them on a phone.
"""
