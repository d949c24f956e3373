#!/bin/sh
# Prints the path of each named program that can be found.
for name; do command -v "$name"; done
exit 0
