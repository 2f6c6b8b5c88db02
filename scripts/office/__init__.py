"""A small office assistant of three agents, built on several frameworks with scripted models.

A coordinator passes work to a researcher, who reads, and to a clerk, who acts. Nothing leaves the
process. `python -m office --help` records its traces.
"""
