"""Support code that runs inside the sandbox.

It is there for compatibility and good messages, and a script can undo any of it. So none of it guards the host against
a script. One module is a guard of another kind: `sealing.py` protects a script that the host trusts from its request.
"""
