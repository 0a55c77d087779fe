"""The node agent.

It uses the standard library of Python 3.9 alone, and reaches the nodes as one zip file.
"""
