"""Which bands and pixels are unusable, and why.

`fills` and `marks` find the values that are no measurements, `pixels` judges pixels and dead bands by them before any
statistics are taken, and `noise` judges the remaining bands from the statistics.
"""
