"""Results folder in; tables, verdicts and report out. Nothing here touches a host.

Data flows one way: read, figures, judge, compare, wording, render. `results.py` is the way in.
"""
