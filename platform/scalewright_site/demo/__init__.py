"""The example studies behind `scalewright demo`.

A language model wrote the items and their gold labels, and the crowd is simulated. The `flaw`
column marks items that are faulty on purpose; `crowd` is the label that people would give to one
whose gold label is wrong.
"""
