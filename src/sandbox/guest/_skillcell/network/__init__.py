"""Sockets that speak HTTP to the host's broker, so that Python's HTTP clients work unchanged.

There is no real socket and no TLS here. All of it is for compatibility: the host checks each question by itself.
"""
